name: Matrix
on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
    inputs:
      kubernetes:
        description: A range, a list or all
        default: all
  workflow_call:
permissions:
  contents: read
env:
  RANGE: ${{ inputs.kubernetes || 'all' }}
  CLAIMCHECK_IMAGES: registry
jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      versions: ${{ steps.list.outputs.versions }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - id: list
        run: |
          versions=$(make --silent versions K8S="$RANGE")
          echo "versions=$versions" >>"$GITHUB_OUTPUT"
  version:
    needs: plan
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        kubernetes: ${{ fromJSON(needs.plan.outputs.versions) }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      # The runners have cgroup v2, so these two versions run in a VM.
      - if: matrix.kubernetes == '1.17' || matrix.kubernetes == '1.18'
        run: hack/setup-vm-host.sh
      # The merged report gives the verdict, and counts a version without results as not run.
      - run: make matrix K8S="$MINOR"
        continue-on-error: true
        env:
          MINOR: ${{ matrix.kubernetes }}
          CLAIMCHECK_REPORT_DIR: jobs/${{ matrix.kubernetes }}
      # With its folder inside, since a download gives none to an artifact that is the only one.
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: job-${{ matrix.kubernetes }}
          path: jobs
          overwrite: true
  report:
    needs: version
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v8
        with:
          pattern: job-*
          merge-multiple: true
          path: jobs
      - run: make report K8S="$RANGE"
      - run: cat report/summary.md >>"$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report
          overwrite: true
