name: Sandproof
description: Tests whether a sandbox for untrusted code fails closed
branding:
  icon: shield
  color: green

inputs:
  plan:
    description: The plan's file, or a shipped plan's name
  target:
    description: A target's file or name, if the plan names none
  only:
    description: Globs of the checks to run, divided by commas
  baseline:
    description: An earlier report.json. With it, the step fails only for what got worse
  shard:
    description: I/N, to run one share of the checks. Findings then fail the merge, not this step
  merge:
    description: A folder that holds one folder for each shard. They are merged, and nothing is run
  fuzz-seconds:
    description: Fuzz for this long, instead of running the checks. The baseline is then a fuzz.json
  harness-bin:
    description: With fuzz-seconds, your own harnesses in place of a target, one a line, each with its arguments
  corpus:
    description: With fuzz-seconds, the folder and the cache in which the corpus lasts between runs
    default: sandproof-corpus
  out:
    description: Where the reports go
    default: sandproof-report
  artifact:
    description: The name to upload the reports under, or empty for no upload
    default: sandproof-report
  load-apparmor-profile:
    description: Whether to let sandproof make user namespaces where AppArmor restricts them. Needs sudo
    default: "false"

outputs:
  status:
    description: 0 held, 1 breached or broken, 2 bad usage or input, 3 not proven
    value: ${{ steps.run.outputs.status }}

runs:
  using: composite
  steps:
    - name: Install Sandproof
      shell: bash
      env:
        LOAD_PROFILE: ${{ inputs.load-apparmor-profile }}
      run: |
        prefix=$RUNNER_TEMP/sandproof
        "$GITHUB_ACTION_PATH/scripts/install" "$prefix"
        echo "$prefix/bin" >>"$GITHUB_PATH"
        if [[ $LOAD_PROFILE == true ]] && grep -qs 1 /proc/sys/kernel/apparmor_restrict_unprivileged_userns; then
          sed "s|/usr/{,local/}|$prefix/|" "$prefix/share/sandproof/apparmor/sandproof" | sudo apparmor_parser --replace
        fi

    # A cache cannot be changed, so each run saves its own and restores the latest.
    - name: Restore the corpus
      if: inputs.fuzz-seconds != ''
      uses: actions/cache/restore@v6
      with:
        path: ${{ inputs.corpus }}
        key: ${{ inputs.corpus }}-run-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ inputs.corpus }}-run-

    - name: Run Sandproof
      id: run
      shell: bash
      # Inputs reach the script as variables, so that none is ever read as code.
      env:
        INPUT_PLAN: ${{ inputs.plan }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_ONLY: ${{ inputs.only }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MERGE: ${{ inputs.merge }}
        INPUT_FUZZ_SECONDS: ${{ inputs.fuzz-seconds }}
        INPUT_HARNESS_BIN: ${{ inputs.harness-bin }}
        INPUT_CORPUS: ${{ inputs.corpus }}
        INPUT_OUT: ${{ inputs.out }}
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh"'

    # Also after a finding: its input is in the corpus, and fails each run until it is fixed.
    - name: Save the corpus
      if: always() && inputs.fuzz-seconds != '' && steps.run.outputs.status != '' && steps.run.outputs.status != '2'
      uses: actions/cache/save@v6
      with:
        path: ${{ inputs.corpus }}
        key: ${{ inputs.corpus }}-run-${{ github.run_id }}-${{ github.run_attempt }}

    - name: Upload the reports
      if: always() && inputs.artifact != '' && steps.run.outputs.status != '' && steps.run.outputs.status != '2'
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact }}
        path: ${{ inputs.out }}
