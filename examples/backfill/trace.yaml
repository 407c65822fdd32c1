until: 10800
jobs:
  - {name: first, at: 0, user: ana, runtime: 3600, sbatch: "-N2 -t 60"}
  - {name: wide, at: 300, user: ben, runtime: 1800, sbatch: "-N3 -t 30"}
  - {name: long, at: 600, user: cat, runtime: 4200, sbatch: "-N1 -t 70"}
  - {name: short, at: 900, user: dan, runtime: 1800, sbatch: "-N1 -t 30"}
