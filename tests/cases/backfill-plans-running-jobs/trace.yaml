until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "--exclusive -t 30"}
  - {name: b, at: 0, user: ann, sbatch: "--exclusive -t 60"}
  - {name: wide, at: 10, user: ben, sbatch: "-N3 --exclusive -t 30"}
  - {name: small, at: 20, user: cy, sbatch: "-t 5"}
