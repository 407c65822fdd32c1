# yaml-language-server: $schema=../../docs/policy.schema.json
# A condo cluster: owners submit to `owner`, and anyone may use their idle nodes through
# `scavenger`. Put in your own names and numbers.
version: 1
workload:
  interactive: false          # an srun can slip onto a node that was freed for an owner
promises:
  - name: owners-start-fast
    jobs: {partition: owner}
    starts_within: 10m
  - name: owners-go-first
    jobs: {partition: owner}
    outranks: {partition: scavenger}
  - name: owners-are-safe
    jobs: {partition: [owner, community]}
    preempted_only_by: nobody
  - name: scavengers-get-notice
    jobs: {partition: scavenger}
    preempted_only_by: {partition: owner}
    notice: 2m
    mode: requeue
