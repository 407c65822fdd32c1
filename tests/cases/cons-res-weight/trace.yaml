until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "-n6 -t 60"}
  - {name: b, at: 10, user: ben, sbatch: "-N2 -t 60"}
