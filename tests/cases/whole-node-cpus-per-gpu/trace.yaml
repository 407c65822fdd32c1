until: 120
jobs:
  - {name: flag, at: 0, user: alice, runtime: 10, sbatch: "--gres=gpu:1 --exclusive -t 5"}
  - {name: own-cpus, at: 20, user: alice, runtime: 10, sbatch: "--gres=gpu:1 -c2 --exclusive -t 5"}
  - {name: partition, at: 40, user: alice, runtime: 10, sbatch: "-p ex --gres=gpu:1 -t 5"}
  - {name: no-gpu, at: 60, user: alice, runtime: 10, sbatch: "-p ex -t 5"}
  - {name: two-each, at: 80, user: alice, runtime: 10, sbatch: "-p ex --gres=gpu:1 --cpus-per-gpu=2 -t 5"}
  - {name: three-each, at: 100, user: alice, runtime: 10, sbatch: "-p ex --gres=gpu:1 --cpus-per-gpu=3 -t 5"}
