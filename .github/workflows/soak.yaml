name: Soak
on:
  schedule:
    - cron: "29 1 * * *"
  workflow_dispatch:
    inputs:
      duration:
        description: How long to soak, up to 1h
        default: 1h
permissions:
  contents: read
env:
  CLAIMCHECK_IMAGES: registry
jobs:
  soak:
    runs-on: ubuntu-24.04
    timeout-minutes: 110
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      # Each night has a new seed. The report has it, and any history that has failed.
      - run: make soak K8S=1.34 DURATION="$DURATION"
        env:
          DURATION: ${{ inputs.duration || '1h' }}
      - run: cat report/summary.md >>"$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: soak
          path: report
          overwrite: true
