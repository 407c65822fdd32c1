until: 300
jobs:
  - {name: first, at: 0, user: ann, runtime: 100, sbatch: "--gres=gpu:1 -t 5"}
  - {name: second, at: 10, user: bob, runtime: 50, sbatch: "--gres=gpu:1 -t 5"}
