until: 1800
jobs:
  - {name: short, at: 0, user: bob, runtime: 200, sbatch: "-N4 --exclusive -t 4"}
  - {name: long, at: 5, user: bob, runtime: 400, sbatch: "-N3 --exclusive -t 20"}
  - {name: inside, at: 10, user: ann, runtime: 100, sbatch: "-N1 --exclusive -t 3 --reservation=class"}
  - {name: second, at: 15, user: ann, runtime: 100, sbatch: "-N2 --exclusive -t 3 --reservation=class"}
  - {name: outlasts, at: 20, user: ann, sbatch: "-N1 -t 15 --reservation=class"}
  - {name: small, at: 30, user: cat, runtime: 500, sbatch: "-N1 --exclusive -t 10"}
  - {name: fills, at: 40, user: cat, runtime: 500, sbatch: "-N1 --exclusive -t 10"}
  - {name: more, at: 50, user: cat, runtime: 100, sbatch: "-N1 --exclusive -t 10"}
  - {name: quick, at: 60, user: dan, runtime: 50, sbatch: "-N1 -t 1"}
