until: 1500
jobs:
  - {name: a, at: 0, user: ann, runtime: 400, sbatch: "-c4 -t 10"}
  - {name: b, at: 10, user: bob, runtime: 250, sbatch: "-c4 -t 10"}
  - {name: c, at: 20, user: cat, sbatch: "-c2 -t 4"}
  - {name: d, at: 30, user: dan, runtime: 100, sbatch: "-c4 -t 10"}
