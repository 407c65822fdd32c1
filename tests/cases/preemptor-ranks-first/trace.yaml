until: 200
jobs:
  - {name: full, at: 0, user: cy, runtime: 100, sbatch: "-q other -t 60"}
  - {name: first, at: 10, user: ann, sbatch: "-t 30"}
  - {name: second, at: 20, user: ben, sbatch: "-q high -t 30"}
