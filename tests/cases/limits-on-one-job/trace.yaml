until: 200
jobs:
  - {name: wall, at: 0, user: ann, sbatch: "-q wall -t 60"}
  - {name: size, at: 1, user: ann, sbatch: "-q size -c3 -t 10"}
  - {name: least, at: 2, user: ann, sbatch: "-q least -t 10"}
  - {name: minutes, at: 3, user: ann, sbatch: "-q minutes -c2 -t 60"}
  - {name: node, at: 4, user: ann, sbatch: "-q node -c3 -t 10"}
  - {name: plain, at: 5, user: ann, sbatch: "-t 10"}
