until: 200
jobs:
  - {name: full, at: 0, user: cy, runtime: 100, sbatch: "-c4 -t 60"}
  - {name: first, at: 10, user: ann, sbatch: "-c3 -t 30"}
  - {name: second, at: 20, user: ben, sbatch: "-c2 -t 30"}
