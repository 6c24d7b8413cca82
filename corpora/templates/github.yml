# Tests the sandbox that sandproof.json names, on every change and every night.
# Set the repository variables SANDPROOF_REPOSITORY (OWNER/NAME of Sandproof's source) and
# SANDPROOF_REF (the commit or tag to use).
name: Sandproof

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read
  security-events: write # for code scanning
  actions: read # likewise, in a private repository

jobs:
  sandproof:
    runs-on: ubuntu-24.04
    steps:
      - if: vars.SANDPROOF_REPOSITORY == ''
        run: |
          echo "::error::Set the repository variable SANDPROOF_REPOSITORY"
          exit 2
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/checkout@v7
        with:
          repository: ${{ vars.SANDPROOF_REPOSITORY }}
          ref: ${{ vars.SANDPROOF_REF }}
          path: .sandproof
          persist-credentials: false
      # Install or build your sandbox here.
      - uses: ./.sandproof
        with:
          plan: sandproof.json
          # To fail only for what got worse, commit a report.json and name it:
          # baseline: sandproof.baseline.json
          # Ubuntu restricts user namespaces. This lifts that for sandproof, on this throwaway runner.
          load-apparmor-profile: true
      # Findings fail the step above, so this one must run regardless. A private repository needs
      # GitHub Code Security for it; without that, remove the step and its two permissions.
      - if: always() && hashFiles('sandproof-report/report.sarif') != ''
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: sandproof-report/report.sarif
          category: sandproof
