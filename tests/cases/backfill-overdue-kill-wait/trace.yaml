until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "-c4 -t 1"}
  - {name: wide, at: 10, user: ben, sbatch: "-N2 -c4 -t 30"}
  - {name: filler, at: 100, user: cy, sbatch: "-t 15"}
