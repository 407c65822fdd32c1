until: 14400
spikes:
  - {node: n4, at: 3590, duration: 60}
jobs:
  - {name: first, at: 0, user: ana, runtime: 3600, qsub: "-l nodes=3:ppn=8,walltime=1:00:00"}
  - {name: wide, at: 300, user: ben, runtime: 1800, qsub: "-l nodes=4:ppn=8,walltime=0:30:00"}
  - {name: long, at: 600, user: cat, runtime: 7200, qsub: "-l nodes=1:ppn=8,walltime=2:00:00"}
