name: gatebook

# No path filters: a required check that is skipped by one stays pending.
on:
  pull_request:
    types: [opened, synchronize, reopened, edited] # `edited` covers a change of base branch
  pull_request_review: # an approval can unblock a waiver or a loosened policy
    types: [submitted, dismissed]
  merge_group:
  push:
    branches: [main]
  schedule:
    - cron: "17 4 * * 1" # the whole tree and history
  workflow_dispatch:

permissions: {}

# No `concurrency`: an edit or a review starts a second run on the same commit, and a cancelled one can block the merge.

jobs:
  gatebook:
    name: gatebook # the check to require. Give it no `if`: a skipped job counts as passed.
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      pull-requests: write # to read reviews and to comment
      actions: write # to run the red check again after an approval
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: your-org/gatebook@v0.2.0 # zizmor: ignore[unpinned-uses]
        id: gatebook
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() && steps.gatebook.outputs.evidence-path }}
        continue-on-error: true # the verdict alone decides the check
        with:
          name: gatebook-evidence
          path: ${{ steps.gatebook.outputs.evidence-path }}
          include-hidden-files: true # a spec may live under a folder such as .kiro
          overwrite: true
