until: 900
jobs:
  - {name: a, at: 0, user: ann, runtime: 300, sbatch: "-N1 -t 6"}
  - {name: b, at: 0, user: ann, runtime: 200, sbatch: "-N2 -t 6"}
  - {name: c, at: 10, user: bob, runtime: 250, sbatch: "-N2 -t 6"}
  - {name: d, at: 20, user: bob, runtime: 100, sbatch: "-N1 -t 6"}
  - {name: e, at: 30, user: cat, runtime: 100, sbatch: "-N3 -t 6"}
  - {name: f, at: 40, user: cat, runtime: 100, sbatch: "-N1 -t 2"}
