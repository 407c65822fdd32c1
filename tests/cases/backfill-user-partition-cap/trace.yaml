until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "-t 60"}
  - {name: wide, at: 10, user: ben, sbatch: "-N3 -t 30"}
  - {name: own, at: 20, user: ben, sbatch: "-t 5"}
  - {name: other, at: 21, user: cy, sbatch: "-t 5"}
