until: 200
jobs:
  - {name: old, at: 0, user: ann, sbatch: "-c4 -t 60"}
  - {name: young, at: 40, user: ben, sbatch: "-c4 -t 60"}
  - {name: urgent, at: 100, user: cy, sbatch: "-q high -c4 -t 30"}
