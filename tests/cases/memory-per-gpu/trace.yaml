until: 200
jobs:
  - {name: a, at: 0, user: ann, sbatch: "--mem=5000 -t 60"}
  - {name: b, at: 10, user: ben, sbatch: "--gres=gpu:2 --mem-per-gpu=2000 -t 60"}
