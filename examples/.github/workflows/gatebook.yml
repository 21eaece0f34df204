name: gatebook

# No path filters: a required check that is skipped by one stays pending.
on:
  pull_request:
    types: [opened, synchronize, reopened, edited] # `edited` covers a change of base branch

permissions: {}

concurrency:
  group: gatebook-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  gatebook:
    name: gatebook # the check to require in branch protection
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 # every commit of the pull request is checked
          persist-credentials: false
      - uses: your-org/gatebook@v0.1.0 # zizmor: ignore[unpinned-uses]
