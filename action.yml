name: claimcheck
description: Run claimcheck's Kubernetes storage specs in a kind cluster, and fail unless they conform
branding:
  icon: hard-drive
  color: green
inputs:
  kubernetes:
    description: A minor version, a list such as 1.25,1.29, or a range. Quote it, or YAML reads 1.30 as 1.3
    default: "1.29"
  labels:
    description: A label expression that selects specs; empty selects all
    default: ""
  install:
    description: Manifests, a kustomize folder, a Helm chart or a script that installs your own driver; empty tests the reference driver
    default: ""
  values:
    description: A file of values for the chart
    default: ""
  load-image:
    description: Local images that no manifest names, separated by commas
    default: ""
  open-network:
    description: Set to true to let the cluster reach the outside
    default: ""
  driver-config:
    description: A file that describes your own driver
    default: ""
  storage-class:
    description: The class of your own driver, unless the driver config names it
    default: ""
  require:
    description: A label expression for the specs that fail if they are unsupported
    default: ""
  report-dir:
    description: The folder for the report and the evidence
    default: claimcheck-report
  artifact:
    description: The name under which the report is uploaded; by default it follows from the versions
    default: ""
runs:
  using: composite
  steps:
    # As steps in the caller's job, these must not replace the caller's Go. The runner's own fetches the toolchain that go.mod names.
    - name: Build claimcheck
      shell: bash
      env:
        GOTOOLCHAIN: auto
      run: make -C "$GITHUB_ACTION_PATH" build host
    - name: Run the specs
      shell: bash
      env:
        CLAIMCHECK_KUBERNETES: ${{ inputs.kubernetes }}
        CLAIMCHECK_LABEL_FILTER: ${{ inputs.labels }}
        CLAIMCHECK_INSTALL: ${{ inputs.install }}
        CLAIMCHECK_VALUES: ${{ inputs.values }}
        CLAIMCHECK_LOAD_IMAGE: ${{ inputs.load-image }}
        CLAIMCHECK_OPEN_NETWORK: ${{ inputs.open-network }}
        CLAIMCHECK_DRIVER_CONFIG: ${{ inputs.driver-config }}
        CLAIMCHECK_STORAGE_CLASS: ${{ inputs.storage-class }}
        CLAIMCHECK_REQUIRE: ${{ inputs.require }}
        CLAIMCHECK_REPORT_DIR: ${{ inputs.report-dir }}
      # Run from the workspace, where the caller's paths are; with exec, so that a cancelled job's signal reaches claimcheck.
      run: |
        # An optional input that was left out arrives empty, which claimcheck would refuse.
        for name in CLAIMCHECK_{LABEL_FILTER,INSTALL,DRIVER_CONFIG,STORAGE_CLASS,REQUIRE}; do
          [ -n "${!name}" ] || unset "$name"
        done
        # A registry that is down should fail the job in its own words, and not start a build from packages.
        export CLAIMCHECK_IMAGES=${CLAIMCHECK_IMAGES:-registry}
        exec "$GITHUB_ACTION_PATH/bin/claimcheck" matrix
    - name: Show the summary
      if: always()
      shell: bash
      env:
        SUMMARY: ${{ inputs.report-dir }}/summary.md
      run: if [ -f "$SUMMARY" ]; then cat "$SUMMARY" >>"$GITHUB_STEP_SUMMARY"; fi
    - name: Upload the report
      if: always()
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact || format('claimcheck-{0}', inputs.kubernetes) }}
        path: ${{ inputs.report-dir }}
