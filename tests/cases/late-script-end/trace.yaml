until: 200
jobs:
  - {name: late, at: 5, user: ann, runtime: 70, sbatch: "-t 1"}
  - {name: next, at: 6, user: bob, runtime: 10, sbatch: "-t 1"}
