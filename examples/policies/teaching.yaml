# yaml-language-server: $schema=../../docs/policy.schema.json
# A teaching cluster: students submit to `class`, and research fills the rest through `batch`. Put
# in your own names and numbers.
version: 1
workload:
  max_nodes: 4
promises:
  - name: room-for-the-class
    jobs: {partition: class}
    keeps_free: {node: 2}
  - name: class-goes-first
    jobs: {partition: class}
    outranks: {partition: batch}
  - name: student-share
    jobs: {partition: class}
    per: user
    holds_at_most: {jobs: 2, submitted: 5, time: 30m}
  - name: no-exercise-is-stuck
    jobs: {partition: class}
    can_run: true
