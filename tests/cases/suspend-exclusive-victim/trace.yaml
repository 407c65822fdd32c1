until: 300
jobs:
  - {name: whole, at: 0, user: ann, runtime: 100, sbatch: "--exclusive -t 5"}
  - {name: full, at: 0, user: ann, runtime: 100, sbatch: "-c4 -t 5"}
  - {name: urgent, at: 20, user: bob, runtime: 30, sbatch: "-p high -c2 -t 1"}
