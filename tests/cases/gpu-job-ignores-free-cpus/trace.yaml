until: 200
jobs:
  - {name: busy, at: 0, user: ann, runtime: 100, sbatch: "-c4 -w g2 -t 5"}
  - {name: counted, at: 10, user: bob, runtime: 10, sbatch: "-n1 --gres=gpu:1 -t 1"}
  - {name: uncounted, at: 40, user: bob, runtime: 10, sbatch: "--gres=gpu:1 -t 1"}
