until: 200
jobs:
  - {name: barred, at: 0, user: ben, sbatch: "-q other -N2 -t 30"}
  - {name: plain, at: 40, user: cy, sbatch: "-t 120"}
