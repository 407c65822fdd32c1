until: 9000
jobs:
  - {name: first, at: 0, user: ana, runtime: 3600, sbatch: "-t 60"}
  - {name: old, at: 60, user: ben, runtime: 1800, sbatch: "-t 30"}
  - {name: early, at: 1200, user: cat, runtime: 1800, sbatch: "-t 30 --qos=high"}
  - {name: late, at: 4200, user: cat, runtime: 1800, sbatch: "-t 30 --qos=high"}
