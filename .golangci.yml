version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - nilerr
    - unconvert
  settings:
    staticcheck:
      # Ginkgo and Gomega are made to be dot-imported, and specs read the same way with the fixtures.
      dot-import-whitelist:
        - github.com/onsi/ginkgo/v2
        - github.com/onsi/gomega
        - github.com/claimcheck/claimcheck/fixtures
formatters:
  enable:
    - gofmt
