until: 7200
jobs:
  - {name: long, at: 0, user: ana, runtime: 5400, sbatch: "-t 90"}
  - {name: other, at: 600, user: ben, runtime: 1800, sbatch: "-t 30"}
