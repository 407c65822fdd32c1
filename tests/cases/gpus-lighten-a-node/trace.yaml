until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "--gpus=2 -t 60"}
