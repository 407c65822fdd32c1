until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "-t 60"}
  - {name: wide, at: 10, user: ben, sbatch: "-N2 -t 30"}
  - {name: long, at: 20, user: cy, sbatch: "-q scavenger -t 120"}
