# Copy to .github/workflows/ in the repository that holds your slurm.conf.
name: sverify
on: pull_request
permissions:
  contents: read
  security-events: write
jobs:
  sverify:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: |
          apt-get update && apt-get install -y --no-install-recommends git ca-certificates
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: YOUR-ORGANISATION/sverify@main
        with:
          site: .
          options: --slurm-version 24.05
      - uses: github/codeql-action/upload-sarif@v3
        if: always() && hashFiles('sverify.sarif') != ''
        with:
          sarif_file: sverify.sarif
