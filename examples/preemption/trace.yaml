until: 9000
jobs:
  - {name: guest, at: 0, user: ana, runtime: 3600, sbatch: "-p guest -t 60"}
  - {name: owner, at: 3000, user: ben, runtime: 1200, sbatch: "-p owner -t 20"}
