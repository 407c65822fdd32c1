until: 500
jobs:
  - {name: early, at: 0, user: ann, runtime: 10, sbatch: "-t 1"}
  - {name: long, at: 1, user: ann, sbatch: "-t 30"}
  - {name: wide, at: 365, user: bob, sbatch: "-N2 -t 5"}
  - {name: small, at: 365, user: cat, runtime: 20, sbatch: "-t 1"}
