until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "-t 60"}
  - {name: wide, at: 40, user: ben, sbatch: "-N2 -t 30"}
  - {name: long, at: 50, user: cy, sbatch: "-t 120"}
