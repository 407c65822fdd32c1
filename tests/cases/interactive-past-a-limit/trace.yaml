until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "-N2 -t 60"}
  - {name: wide, at: 10, user: ben, sbatch: "-N2 -t 30"}
  - {name: shell, at: 100, user: dee, salloc: "-t 120"}
