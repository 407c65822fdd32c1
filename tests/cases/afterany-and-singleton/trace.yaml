until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "-t 1"}
  - {name: follows, at: 5, user: ann, runtime: 30, sbatch: "-d afterany:1 -t 5"}
  - {name: single, at: 6, user: ann, runtime: 30, sbatch: "-d singleton -t 5"}
