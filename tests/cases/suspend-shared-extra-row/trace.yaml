until: 200
jobs:
  - {name: low, at: 0, user: ann, sbatch: "-c4 -t 60"}
  - {name: urgent, at: 100, user: cy, runtime: 20, sbatch: "-q high -c4 -t 30"}
