until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "-w n1 -t 50"}
  - {name: b, at: 0, user: ann, sbatch: "-w n2 -t 60"}
  - {name: first, at: 40, user: ben, sbatch: "-w n[1-2] -t 60"}
  - {name: second, at: 41, user: ben, sbatch: "-N2 -t 30"}
  - {name: long, at: 42, user: cy, sbatch: "-t 70"}
