# Runs the shards of a search as a matrix of GitHub Actions, and merges their reports.
# Copy it to .github/workflows, and add the command to your go.mod:
#
#   go get -tool github.com/unravel-go/unravel/cmd/unravel
name: unravel
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  search:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3, 4, 5, 6, 7]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go test -count=1 -timeout=1h ./...
        env:
          UNRAVEL_SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          UNRAVEL_REPORTS: ${{ runner.temp }}/reports
          UNRAVEL_SCENARIOS: 100000
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: unravel-${{ matrix.shard }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/reports
  report:
    needs: search
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v5
        with:
          pattern: unravel-*
          path: reports
      - run: go tool unravel report reports
