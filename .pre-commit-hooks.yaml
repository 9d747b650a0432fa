- id: patchproof
  name: patchproof
  description: Refuses a commit that breaks or loses a test. It needs patchproof on your PATH.
  entry: patchproof hook pre-commit
  language: system
  pass_filenames: false
  # Otherwise a commit that only deletes files would not be checked.
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
