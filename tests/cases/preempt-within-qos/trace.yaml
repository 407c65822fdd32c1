until: 200
jobs:
  - {name: running, at: 0, user: cy, sbatch: "-c3 -t 60"}
  - {name: smaller, at: 10, user: ann, sbatch: "-c2 -t 30"}
  - {name: larger, at: 100, user: ben, sbatch: "-c4 -t 30"}
