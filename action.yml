name: sverify
description: Reports what a change to a Slurm configuration makes worse, or checks a whole site.
inputs:
  site:
    description: The slurm.conf, or the folder that holds it.
    default: .
  base:
    description: The git revision to compare with. If it is empty, the whole site is checked.
    default: ${{ github.event.pull_request.base.sha }}
  options:
    description: More options for sverify, separated by spaces or lines.
    default: ''
  sarif:
    description: Where to write the findings as SARIF.
    default: sverify.sarif
runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/github-action"'
      env:
        SITE: ${{ inputs.site }}
        BASE: ${{ inputs.base }}
        OPTIONS: ${{ inputs.options }}
        SARIF: ${{ inputs.sarif }}
