until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "-t 60"}
  - {name: wide-1, at: 10, user: ben, sbatch: "-N2 -t 30"}
  - {name: wide-2, at: 11, user: ben, sbatch: "-N2 -t 30"}
  - {name: small, at: 20, user: cy, sbatch: "-t 5"}
