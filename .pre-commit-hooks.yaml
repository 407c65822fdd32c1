# Both need sverify on PATH. docs/ci.md shows how to use them.
- id: sverify-diff
  name: sverify diff
  description: Refuses a commit that adds a scheduling finding.
  language: system
  entry: sverify diff
  args: ['git:HEAD', '.']
  files: &site-files (\.conf|\.cfg|(^|/)((sacctmgr|pbsnodes|qmgr)[^/]*|nodes|scontrol\.txt|groups\.txt|sverify\.yaml))$
  pass_filenames: false
- id: sverify-check
  name: sverify check
  description: Refuses a commit while the site has an error that is not accepted.
  language: system
  entry: sverify check
  args: ['.']
  files: *site-files
  pass_filenames: false
