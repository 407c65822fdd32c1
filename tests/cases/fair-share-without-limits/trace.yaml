until: 700
jobs:
  - {name: ann1, at: 10, user: ann, runtime: 250, sbatch: "-t 5"}
  - {name: bob1, at: 20, user: bob, runtime: 100, sbatch: "-t 5"}
  - {name: bob2, at: 30, user: bob, runtime: 100, sbatch: "-t 5"}
  - {name: ann2, at: 40, user: ann, runtime: 100, sbatch: "-t 5"}
