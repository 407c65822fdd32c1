# Both need sverify on PATH. docs/ci.md shows how to use them. They run on every commit: an Include or
# --accounting can name any file, and pre-commit's `files` never matches one that is deleted.
- id: sverify-diff
  name: sverify diff
  description: Refuses a commit that adds a scheduling finding.
  language: system
  entry: sverify diff
  args: ['git:HEAD', '.']
  always_run: true
  pass_filenames: false
- id: sverify-check
  name: sverify check
  description: Refuses a commit while the site has an error that is not accepted.
  language: system
  entry: sverify check
  args: ['.']
  always_run: true
  pass_filenames: false
