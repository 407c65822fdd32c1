until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "-t 60"}
  - {name: wide, at: 10, user: ben, sbatch: "-N3 -t 30"}
  - {name: second, at: 20, user: ben, sbatch: "-t 5"}
  - {name: wide-2, at: 100, user: ben, sbatch: "-N3 -t 30"}
  - {name: third, at: 101, user: ben, sbatch: "-t 5"}
