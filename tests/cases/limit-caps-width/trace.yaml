until: 200
jobs:
  - {name: wide, at: 0, user: ben, sbatch: "-N3 -t 30"}
  - {name: small, at: 40, user: cy, sbatch: "-t 120"}
