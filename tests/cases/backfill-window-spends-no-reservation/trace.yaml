until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "-t 200"}
  - {name: b, at: 0, user: ann, sbatch: "-t 30"}
  - {name: far, at: 10, user: ben, sbatch: "-N3 -t 30"}
  - {name: near, at: 11, user: ben, sbatch: "-N2 -t 30"}
  - {name: long, at: 20, user: cy, sbatch: "-t 50"}
