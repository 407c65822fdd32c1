until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "--gres=scratch:1 -t 60"}
  - {name: b, at: 10, user: ben, sbatch: "--gres=scratch:1 -t 60"}
