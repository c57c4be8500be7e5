name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v5
        with:
          path: |
            ~/.cargo/registry
            ~/.cache/tagbuoy-ci
            target
          key: ci-${{ runner.os }}-${{ hashFiles('Cargo.lock', '.ci/install-tools') }}
      - run: .ci/run

  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - id: tagbuoy
        uses: ./
        with:
          command: list
          paths: README.md
      - run: jq --exit-status '.command == "list"' "$REPORT"
        env:
          REPORT: ${{ steps.tagbuoy.outputs.report }}
