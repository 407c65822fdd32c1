until: 7200
jobs:
  - {name: first, at: 0, user: ana, runtime: 1200, sbatch: "-N1 -t 90"}
  - {name: wide, at: 300, user: ben, runtime: 1800, sbatch: "-N2 -t 30"}
  - {name: later, at: 600, user: cat, runtime: 3600, sbatch: "-N1 -t 60"}
