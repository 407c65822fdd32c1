until: 1200
jobs:
  - {name: f1, at: 0, user: ann, runtime: 300, sbatch: "-c4 -t 6"}
  - {name: f2, at: 0, user: ann, runtime: 200, sbatch: "-c3 -t 6"}
  - {name: f3, at: 10, user: bob, runtime: 250, sbatch: "-c2 -t 6"}
  - {name: f4, at: 20, user: bob, runtime: 100, sbatch: "-c4 -t 6"}
  - {name: f5, at: 30, user: cat, runtime: 100, sbatch: "-c4 -t 6"}
  - {name: f6, at: 40, user: cat, runtime: 100, sbatch: "-c1 -t 2"}
  - {name: f7, at: 50, user: cat, runtime: 100, sbatch: "-N2 --exclusive -t 2"}
  - {name: y1, at: 0, user: ann, runtime: 300, sbatch: "-p yes -c4 -t 6 --oversubscribe"}
  - {name: y2, at: 10, user: ann, runtime: 200, sbatch: "-p yes -c2 -t 6"}
  - {name: y3, at: 20, user: bob, runtime: 200, sbatch: "-p yes -c2 -t 6 --oversubscribe"}
  - {name: y4, at: 30, user: bob, runtime: 200, sbatch: "-p yes -c4 -t 6 --oversubscribe"}
  - {name: y5, at: 40, user: cat, runtime: 50, sbatch: "-p yes -c2 -t 1"}
  - {name: y6, at: 50, user: cat, runtime: 50, sbatch: "-p yes -c2 -t 3"}
