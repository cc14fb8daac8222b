name: Upgrade
on:
  schedule:
    - cron: "43 3 * * 2"
  workflow_dispatch:
    inputs:
      kubernetes:
        description: One step, such as 1.33-1.34; empty takes the weekly four
permissions:
  contents: read
env:
  CLAIMCHECK_IMAGES: registry
jobs:
  upgrade:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        # The runners have cgroup v2, which rules out 1.17 and 1.18.
        kubernetes: ${{ inputs.kubernetes && fromJSON(format('["{0}"]', inputs.kubernetes)) || fromJSON('["1.23-1.24", "1.26-1.27", "1.31-1.32", "1.33-1.34"]') }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make upgrade FROM="${STEP%-*}" TO="${STEP#*-}"
        env:
          STEP: ${{ matrix.kubernetes }}
      - run: cat report/summary.md >>"$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: upgrade-${{ matrix.kubernetes }}
          path: report
          overwrite: true
