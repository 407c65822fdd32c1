until: 200
jobs:
  - {name: middle, at: 0, user: ann, sbatch: "-q middle -c4 -t 60"}
  - {name: low, at: 10, user: ben, sbatch: "-c4 -t 60"}
  - {name: urgent, at: 100, user: cy, sbatch: "-q high -c4 -t 30"}
