until: 200
jobs:
  - {name: wide, at: 0, user: ann, sbatch: "-N2 -c4 -t 60"}
  - {name: narrow, at: 10, user: ben, sbatch: "-c4 -t 60"}
  - {name: urgent, at: 100, user: cy, sbatch: "-q high -c4 -t 30"}
