until: 200
jobs:
  - {name: wall, at: 0, user: ann, sbatch: "-q wall -t 60"}
  - {name: cpu, at: 1, user: ann, sbatch: "-q cpu -c2 -t 60"}
  - {name: within, at: 2, user: ann, sbatch: "-q cpu -t 10"}
