until: 12600
jobs:
  - {name: small1, at: 0, user: ana, runtime: 3600, sbatch: "-N1 -t 60"}
  - {name: small2, at: 1800, user: ana, runtime: 3600, sbatch: "-N1 -t 60"}
  - {name: wide, at: 2100, user: ben, runtime: 1800, sbatch: "-N2 -t 30"}
  - {name: small3, at: 3000, user: ana, runtime: 3600, sbatch: "-N1 -t 60"}
  - {name: small4, at: 4800, user: ana, runtime: 3600, sbatch: "-N1 -t 60"}
  - {name: small5, at: 6600, user: ana, runtime: 3600, sbatch: "-N1 -t 60"}
  - {name: small6, at: 8400, user: ana, runtime: 3600, sbatch: "-N1 -t 60"}
  - {name: small7, at: 10200, user: ana, runtime: 3600, sbatch: "-N1 -t 60"}
