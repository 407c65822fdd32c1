until: 900
jobs:
  - {name: s1, at: 0, user: ann, runtime: 300, sbatch: "-p socket -n1 -t 6"}
  - {name: s2, at: 0, user: ann, runtime: 200, sbatch: "-p socket -n9 -t 6"}
  - {name: c1, at: 10, user: bob, runtime: 250, sbatch: "-n3 -t 6"}
  - {name: c2, at: 20, user: bob, runtime: 100, sbatch: "-n3 --threads-per-core=1 -t 6"}
  - {name: k1, at: 30, user: cat, runtime: 150, sbatch: "-p capped -n4 -t 6"}
  - {name: k2, at: 40, user: cat, runtime: 100, sbatch: "-p capped -n4 -t 2"}
  - {name: s3, at: 50, user: cat, runtime: 100, sbatch: "-p socket -n2 -t 2"}
  - {name: c3, at: 60, user: dan, runtime: 100, sbatch: "-n5 -c3 -t 2"}
  - {name: c4, at: 70, user: dan, runtime: 100, sbatch: "-N2 -n6 --ntasks-per-core=1 -t 2"}
