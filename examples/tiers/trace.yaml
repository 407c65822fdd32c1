until: 9000
jobs:
  - {name: first, at: 0, user: ana, runtime: 3600, sbatch: "-p guest -t 60"}
  - {name: guest, at: 60, user: ben, runtime: 1800, sbatch: "-p guest -t 30"}
  - {name: owner1, at: 3000, user: cat, runtime: 1800, sbatch: "-p owner -t 30"}
  - {name: owner2, at: 4800, user: cat, runtime: 1800, sbatch: "-p owner -t 30"}
