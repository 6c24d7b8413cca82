# Fuzzes for an hour every night. Each night starts from the corpus of the night before.
name: nightly fuzz

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      seconds:
        description: The time for the whole campaign, at most 18000
        default: "3600"

permissions:
  contents: read

concurrency:
  group: nightly-fuzz

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 340
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false

      # A cache cannot be changed, so each night saves its own and restores the latest.
      - uses: actions/cache/restore@v6
        with:
          path: fuzz-corpus
          key: fuzz-corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: fuzz-corpus-

      - name: Fuzz
        env:
          BUDGET: ${{ inputs.seconds || '3600' }}
        run: scripts/fuzz --seconds "$BUDGET" --keep fuzz-corpus --out results/latest/fuzz

      # Also after a finding: its input is in the corpus, and fails each night until it is fixed.
      - uses: actions/cache/save@v6
        if: always()
        with:
          path: fuzz-corpus
          key: fuzz-corpus-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Show the report
        if: always()
        run: cat results/latest/fuzz/report.md >>"$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: fuzz-report
          path: results/latest/fuzz
