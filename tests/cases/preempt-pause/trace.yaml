until: 500
jobs:
  - {name: slow, at: 0, user: ann, sbatch: "-c4 -t 60"}
  - {name: blocker, at: 1, user: ben, runtime: 110, sbatch: "-q other -c2 -t 60"}
  - {name: beside, at: 2, user: ben, sbatch: "-c2 -t 60"}
  - {name: urgent, at: 100, user: cy, sbatch: "-q high -c4 -t 30"}
