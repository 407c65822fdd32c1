until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "-p left -t 60"}
  - {name: b, at: 0, user: ann, sbatch: "-p right -t 60"}
  - {name: wide, at: 40, user: ben, sbatch: "-p left,right -N2 -t 30"}
  - {name: long, at: 50, user: cy, sbatch: "-p right -t 120"}
