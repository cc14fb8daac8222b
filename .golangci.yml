version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - nilerr
    - unconvert
  settings:
    # Imports run down the list in docs/architecture.md: each rule denies one folder to all that follow it there.
    depguard:
      rules:
        cli:
          files: ["${config-path}/{internal/run,internal/soak,internal/provider,internal/install,internal/images,suites,fixtures,internal/ops,internal/target,internal/spec,internal/node,internal/audit,internal/kube,internal/report,internal/agent,internal/config,internal/capability,internal/results,internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/internal/cli, desc: imports run one way}]
        run:
          files: ["${config-path}/{internal/soak,internal/provider,internal/install,internal/images,suites,fixtures,internal/ops,internal/target,internal/spec,internal/node,internal/audit,internal/kube,internal/report,internal/agent,internal/config,internal/capability,internal/results,internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/internal/run, desc: imports run one way}]
        soak:
          files: ["${config-path}/{internal/provider,internal/install,internal/images,suites,fixtures,internal/ops,internal/target,internal/spec,internal/node,internal/audit,internal/kube,internal/report,internal/agent,internal/config,internal/capability,internal/results,internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/internal/soak, desc: imports run one way}]
        provider:
          files: ["${config-path}/{internal/install,internal/images,suites,fixtures,internal/ops,internal/target,internal/spec,internal/node,internal/audit,internal/kube,internal/report,internal/agent,internal/config,internal/capability,internal/results,internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/internal/provider, desc: imports run one way}]
        install:
          files: ["${config-path}/{internal/images,suites,fixtures,internal/ops,internal/target,internal/spec,internal/node,internal/audit,internal/kube,internal/report,internal/agent,internal/config,internal/capability,internal/results,internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/internal/install, desc: imports run one way}]
        images:
          files: ["${config-path}/{suites,fixtures,internal/ops,internal/target,internal/spec,internal/node,internal/audit,internal/kube,internal/report,internal/agent,internal/config,internal/capability,internal/results,internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/internal/images, desc: imports run one way}]
        suites:
          files: ["${config-path}/{fixtures,internal/ops,internal/target,internal/spec,internal/node,internal/audit,internal/kube,internal/report,internal/agent,internal/config,internal/capability,internal/results,internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/suites, desc: imports run one way}]
        fixtures:
          files: ["${config-path}/{internal/ops,internal/target,internal/spec,internal/node,internal/audit,internal/kube,internal/report,internal/agent,internal/config,internal/capability,internal/results,internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/fixtures, desc: imports run one way}]
        ops:
          files: ["${config-path}/{internal/target,internal/spec,internal/node,internal/audit,internal/kube,internal/report,internal/agent,internal/config,internal/capability,internal/results,internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/internal/ops, desc: imports run one way}]
        target:
          files: ["${config-path}/{internal/spec,internal/node,internal/audit,internal/kube,internal/report,internal/agent,internal/config,internal/capability,internal/results,internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/internal/target, desc: imports run one way}]
        spec:
          files: ["${config-path}/{internal/node,internal/audit,internal/kube,internal/report,internal/agent,internal/config,internal/capability,internal/results,internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/internal/spec, desc: imports run one way}]
        node:
          files: ["${config-path}/{internal/audit,internal/kube,internal/report,internal/agent,internal/config,internal/capability,internal/results,internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/internal/node, desc: imports run one way}]
        audit:
          files: ["${config-path}/{internal/kube,internal/report,internal/agent,internal/config,internal/capability,internal/results,internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/internal/audit, desc: imports run one way}]
        kube:
          files: ["${config-path}/{internal/report,internal/agent,internal/config,internal/capability,internal/results,internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/internal/kube, desc: imports run one way}]
        report:
          files: ["${config-path}/{internal/agent,internal/config,internal/capability,internal/results,internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/internal/report, desc: imports run one way}]
        agent:
          files: ["${config-path}/{internal/config,internal/capability,internal/results,internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/internal/agent, desc: imports run one way}]
        config:
          files: ["${config-path}/{internal/capability,internal/results,internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/internal/config, desc: imports run one way}]
        capability:
          files: ["${config-path}/{internal/results,internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/internal/capability, desc: imports run one way}]
        results:
          files: ["${config-path}/{internal/versions,driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/internal/results, desc: imports run one way}]
        versions:
          files: ["${config-path}/{driver,internal/sys}/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/internal/versions, desc: imports run one way}]
        driver:
          files: ["${config-path}/internal/sys/**", "!$test"]
          deny: [{pkg: github.com/claimcheck/claimcheck/driver, desc: imports run one way}]
        specs:
          files: ["${config-path}/internal/{run,soak,provider,install,images}/**", "!$test"]
          deny:
            - {pkg: github.com/claimcheck/claimcheck/suites, desc: only the command knows which specs there are}
            - {pkg: github.com/claimcheck/claimcheck/fixtures, desc: only the command knows which specs there are}
        ginkgo:
          files: ["${config-path}/internal/{soak,ops,target,node,kube}/**", "!$test"]
          deny: [{pkg: github.com/onsi, desc: "these return errors, and end no spec"}]
    staticcheck:
      # Ginkgo and Gomega are made to be dot-imported, and specs read the same way with the fixtures.
      dot-import-whitelist:
        - github.com/onsi/ginkgo/v2
        - github.com/onsi/gomega
        - github.com/claimcheck/claimcheck/fixtures
formatters:
  enable:
    - gofmt
