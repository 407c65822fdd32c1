until: 1200
jobs:
  - {name: one, at: 0, user: ann, runtime: 300, sbatch: "-c3 -t 6"}
  - {name: either, at: 5, user: ann, runtime: 200, sbatch: "-N3 -c2 -C [old|new] -t 6"}
  - {name: counted, at: 10, user: bob, runtime: 100, sbatch: "-N3 -C new*2 -t 6"}
  - {name: range, at: 20, user: bob, runtime: 150, sbatch: "-N2-5 -t 6"}
  - {name: named, at: 30, user: cat, runtime: 100, sbatch: "-N2 -w b2 -t 6"}
  - {name: avoids, at: 40, user: cat, runtime: 100, sbatch: "-n6 -x a[2-3] -t 6"}
  - {name: all, at: 50, user: dan, runtime: 100, sbatch: "-N6 --exclusive -t 5"}
  - {name: flexible, at: 60, user: eve, sbatch: "-n1 -t 30 --time-min=2"}
  - {name: spread, at: 70, user: eve, runtime: 50, sbatch: "-n14 -t 2"}
