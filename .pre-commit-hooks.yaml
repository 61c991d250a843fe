- id: cpo-scan
  name: cpo scan
  description: Hold a commit to the project's CPO policies.
  entry: cpo scan --quiet
  language: python
  # It asks git for the change itself, with its deletions and renames.
  pass_filenames: false
  always_run: true
  # Or pre-commit would hide its warnings, and that --all-files gave it no change to scan.
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
