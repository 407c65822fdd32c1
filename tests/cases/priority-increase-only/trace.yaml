until: 500
jobs:
  - {name: full, at: 0, user: ann, runtime: 400, sbatch: "-c4 -t 60"}
  - {name: first, at: 1, user: ann, sbatch: "-c3 -t 30"}
  - {name: second, at: 2, user: ben, sbatch: "-c3 -t 30"}
