until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "-w n1 -t 60"}
  - {name: named, at: 10, user: ben, sbatch: "-w n1 -t 30"}
  - {name: small, at: 20, user: cy, sbatch: "-t 5"}
