until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "-t 60"}
  - {name: b, at: 10, user: ben, sbatch: "-t 60"}
