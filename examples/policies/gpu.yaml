# yaml-language-server: $schema=../../docs/policy.schema.json
# A GPU cluster whose nodes also take CPU jobs, through the partition `cpu`. Put in your own names
# and numbers.
version: 1
promises:
  - name: gpu-cap
    jobs: {partition: gpu}
    per: user
    holds_at_most: {gres/gpu: 4}
  - name: cores-stay-with-the-gpus
    jobs: {partition: gpu}
    keeps_free: {cpu: 25%}
  - name: gpu-jobs-go-first
    jobs: {partition: gpu}
    outranks: {partition: cpu}
  - name: no-preemption
    jobs: all
    preempted_only_by: nobody
