name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  matrix:
    uses: ./.github/workflows/matrix.yaml
  # Only a version that passed its own matrix is released.
  release:
    needs: matrix
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: make dist VERSION="$GITHUB_REF_NAME"
      - uses: actions/download-artifact@v8
        with:
          name: report
          path: report
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file report/summary.md dist/* report/{index.html,results.json,summary.md,junit.xml}
        env:
          GH_TOKEN: ${{ github.token }}
