until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "-t 60"}
  - {name: b, at: 1, user: ann, sbatch: "-t 60"}
  - {name: c, at: 2, user: ann, sbatch: "-t 60"}
