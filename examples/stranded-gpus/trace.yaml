until: 7200
jobs:
  - {name: train1, at: 0, user: ana, runtime: 3600, sbatch: "--gres=gpu:1 -c2 -t 60"}
  - {name: train2, at: 600, user: ben, runtime: 1800, sbatch: "--gres=gpu:1 -c2 -t 30"}
