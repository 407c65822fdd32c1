until: 200
jobs:
  - {name: job-1, at: 1, user: ann, sbatch: "-t 30"}
  - {name: job-2, at: 2, user: ann, sbatch: "-t 30"}
  - {name: job-3, at: 3, user: ann, sbatch: "-t 30"}
  - {name: other, at: 5, user: ben, sbatch: "-t 30"}
