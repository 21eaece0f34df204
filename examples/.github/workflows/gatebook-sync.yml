name: gatebook sync

# Merges main into the open pull requests that conflict with it only in ledgers.
on:
  push:
    branches: [main]
  schedule:
    - cron: "41 * * * *" # a pull request that conflicts when it is opened starts no workflow
  workflow_dispatch:

permissions: {}

# One run at a time. Each merges the newest main, so a waiting run can give way to a later one.
concurrency:
  group: gatebook-sync

jobs:
  sync:
    name: gatebook sync
    runs-on: ubuntu-latest
    timeout-minutes: 10
    environment: gatebook-sync # limit it to main, so that no branch's workflow can read the token
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: your-org/gatebook@v0.2.0 # zizmor: ignore[unpinned-uses]
        with:
          mode: sync
          # A personal token, or an App's from actions/create-github-app-token. GITHUB_TOKEN is refused.
          token: ${{ secrets.GATEBOOK_SYNC_TOKEN }}
