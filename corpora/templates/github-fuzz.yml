# Fuzzes the service or broker that sandproof.json names. Each night starts from the corpus of the last.
# Set the repository variables SANDPROOF_REPOSITORY (OWNER/NAME of Sandproof's source) and
# SANDPROOF_REF (the commit or tag to use).
name: Sandproof fuzzing

on:
  workflow_dispatch:
  schedule:
    - cron: "47 2 * * *"

permissions:
  contents: read

concurrency:
  group: sandproof-fuzzing

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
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
          fuzz-seconds: 1800
          # To accept known findings, commit a night's fuzz.json under this name.
          baseline: ${{ hashFiles('sandproof.fuzz-baseline.json') && 'sandproof.fuzz-baseline.json' || '' }}
          artifact: sandproof-fuzz-report
          # Ubuntu restricts user namespaces. This lifts that for sandproof, on this throwaway runner.
          load-apparmor-profile: true
