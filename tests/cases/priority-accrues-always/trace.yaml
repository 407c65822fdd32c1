until: 600
jobs:
  - {name: full, at: 0, user: cy, runtime: 500, sbatch: "-c4 -t 60"}
  - {name: first, at: 10, user: ann, sbatch: "-c3 --begin=now+300 -t 30"}
  - {name: second, at: 130, user: ben, sbatch: "-c3 -t 30"}
