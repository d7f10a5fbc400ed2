- id: teamlore-check-diff
  name: teamlore
  description: Lists the approved contexts that the staged changes violate, outdate or touch.
  entry: teamlore check_diff --staged
  # The installed teamlore, whose version matches its database.
  language: system
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
