until: 400
jobs:
  - {name: low, at: 0, user: ann, runtime: 110, sbatch: "-t 2"}
  - {name: urgent, at: 20, user: bob, runtime: 155, sbatch: "-p high -t 5"}
