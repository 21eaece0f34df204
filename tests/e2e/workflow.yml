name: gatebook

on: [pull_request, pull_request_review, push]

permissions: {}

jobs:
  gatebook:
    name: gatebook
    runs-on: ubuntu-latest
    steps:
      # What actions/checkout leaves with `persist-credentials: false`. Offline, it cannot be downloaded.
      - name: Check out at depth 1
        env:
          TOKEN: ${{ github.token }}
        run: |
          git init --quiet
          git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          git -c http.extraHeader="Authorization: Bearer $TOKEN" fetch --quiet --no-tags --depth=1 origin "$GITHUB_SHA"
          git checkout --quiet --detach FETCH_HEAD
          test "$(git rev-list --count HEAD)" = 1
      - id: gatebook
        uses: your-org/gatebook@v0
        with:
          mode: ${{ vars.MODE }}
          token: ${{ vars.MODE == 'sync' && secrets.GATEBOOK_SYNC_TOKEN || github.token }}
          statuses: true
      - name: Show the output
        if: always()
        env:
          VERDICT: ${{ steps.gatebook.outputs.verdict }}
        run: echo "The verdict is $VERDICT."
