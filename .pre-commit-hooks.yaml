- id: gatebook
  name: gatebook
  description: Block commits, merges and pushes that rewrite a ledger, ship a broken skill or hollow evals, or overstate an agent's results.
  entry: gatebook hook
  language: python
  # gatebook asks git what changed: pre-commit's file list leaves out deleted files.
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
