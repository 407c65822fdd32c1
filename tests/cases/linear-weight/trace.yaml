until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "-N2 -t 60"}
