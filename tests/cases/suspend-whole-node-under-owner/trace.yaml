until: 400
jobs:
  - {name: owner, at: 0, user: bob, runtime: 200, sbatch: "-p high -c2 -t 5"}
  - {name: full, at: 10, user: ann, runtime: 200, sbatch: "-c4 -t 5"}
  - {name: whole, at: 20, user: ann, runtime: 50, sbatch: "--exclusive -t 2"}
