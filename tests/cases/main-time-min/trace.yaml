until: 200
jobs:
  - {name: elastic, at: 5, user: ann, sbatch: "-t 600 --time-min=30"}
