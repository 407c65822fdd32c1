until: 200
jobs:
  - {name: job-1, at: 10, user: ann, sbatch: "-t 30"}
  - {name: job-2, at: 10, user: ann, sbatch: "-t 30"}
  - {name: job-3, at: 10, user: ann, sbatch: "-t 30"}
  - {name: job-4, at: 10, user: ann, sbatch: "-t 30"}
  - {name: job-5, at: 10, user: ann, sbatch: "-t 30"}
  - {name: job-6, at: 10, user: ann, sbatch: "-t 30"}
