until: 1200
jobs:
  - {name: first, at: 0, user: ann, runtime: 100, sbatch: "-c4 -t 5"}
  - {name: late, at: 1, user: ann, sbatch: "-c1 -t 1"}
  - {name: ok, at: 2, user: bob, runtime: 50, sbatch: "-c2 -t 2 --dependency=afterok:1"}
  - {name: never, at: 3, user: bob, runtime: 50, sbatch: "-c2 -t 2 --dependency=afterok:2"}
  - {name: notok, at: 4, user: bob, runtime: 50, sbatch: "-c2 -t 2 --dependency=afternotok:2"}
  - {name: after, at: 5, user: bob, runtime: 50, sbatch: "-c1 -t 2 --dependency=after:3"}
  - {name: held, at: 6, user: cat, runtime: 50, sbatch: "-t 2 --hold"}
  - {name: deferred, at: 7, user: cat, runtime: 50, sbatch: "-t 2 --begin=now+200"}
  - {name: sweep, at: 10, user: dan, runtime: 70, sbatch: "-c3 -t 2 --array=1-5"}
  - {name: gentle, at: 20, user: eve, runtime: 40, sbatch: "-c1 -t 10 --array=0-5%2"}
  - {name: summary, at: 30, user: dan, runtime: 30, sbatch: "-N2 --exclusive -t 2 --dependency=afterany:9"}
  - {name: wide, at: 40, user: ann, runtime: 60, sbatch: "-N2 -n8 -t 3"}
  - {name: dropped, at: 50, user: ann, runtime: 60, cancel: 130, sbatch: "-c4 -t 30 --array=1-3"}
