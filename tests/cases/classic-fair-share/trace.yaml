until: 2000
jobs:
  - {name: ann0, at: 0, user: ann, runtime: 170, sbatch: "-c4 -t 5"}
  - {name: bob0, at: 0, user: bob, runtime: 95, sbatch: "-c4 -t 5"}
  - {name: cat0, at: 0, user: cat, runtime: 130, sbatch: "-c4 -t 5"}
  - {name: ann1, at: 1, user: ann, runtime: 170, sbatch: "-c4 -t 5"}
  - {name: bob1, at: 1, user: bob, runtime: 95, sbatch: "-c4 -t 5"}
  - {name: cat1, at: 1, user: cat, runtime: 130, sbatch: "-c4 -t 5"}
  - {name: ann2, at: 2, user: ann, runtime: 170, sbatch: "-c4 -t 5"}
  - {name: bob2, at: 2, user: bob, runtime: 95, sbatch: "-c4 -t 5"}
  - {name: cat2, at: 2, user: cat, runtime: 130, sbatch: "-c4 -t 5"}
  - {name: ann3, at: 3, user: ann, runtime: 170, sbatch: "-c4 -t 5"}
  - {name: bob3, at: 3, user: bob, runtime: 95, sbatch: "-c4 -t 5"}
  - {name: cat3, at: 3, user: cat, runtime: 130, sbatch: "-c4 -t 5"}
