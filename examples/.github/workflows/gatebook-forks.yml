name: gatebook for forks

# A fork's own job may not comment. This one can: it checks nothing out, and reads the artifact as data.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [gatebook]
    types: [completed]

permissions: {}

concurrency:
  group: gatebook-forks-${{ github.event.workflow_run.head_sha }}

jobs:
  comment:
    name: gatebook comment
    if: >-
      github.event.workflow_run.event == 'pull_request_review' ||
      github.event.workflow_run.head_repository.full_name != github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      pull-requests: write # to comment
      actions: write # to read the artifact, and to run the red check again after an approval
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        continue-on-error: true # a run that could not check has no evidence, and the comment says so
        with:
          name: gatebook-evidence
          path: ${{ runner.temp }}/fork-evidence
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: your-org/gatebook@v0.2.0 # zizmor: ignore[unpinned-uses]
        with:
          evidence-path: ${{ runner.temp }}/fork-evidence
