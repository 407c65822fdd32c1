until: 1500
jobs:
  - {name: a, at: 0, user: ann, runtime: 900, sbatch: "-c2 -t 20"}
  - {name: b, at: 100, user: ann, runtime: 900, sbatch: "-c1 -t 20"}
  - {name: c, at: 500, user: ann, runtime: 100, sbatch: "-c1 -t 5"}
