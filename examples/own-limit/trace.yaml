until: 7200
jobs:
  - {name: sweep1, at: 0, user: ana, runtime: 3000, sbatch: "-t 50"}
  - {name: sweep2, at: 0, user: ana, runtime: 3000, sbatch: "-t 50"}
  - {name: sweep3, at: 0, user: ana, runtime: 3000, sbatch: "-t 50"}
  - {name: sweep4, at: 0, user: ana, runtime: 3000, sbatch: "-t 50"}
  - {name: other, at: 600, user: ben, runtime: 1800, sbatch: "-t 30"}
