until: 200
jobs:
  - {name: keeps, at: 0, user: ann, sbatch: "-w n1 -q other -c2 -t 60"}
  - {name: aside, at: 1, user: ann, sbatch: "-w n1 -c2 -t 60"}
  - {name: a, at: 2, user: ben, sbatch: "-w n2 -c4 -t 60"}
  - {name: b, at: 3, user: ben, sbatch: "-w n3 -c4 -t 60"}
  - {name: urgent, at: 100, user: cy, sbatch: "-q high -N2 -c4 -t 30"}
