# Runs what matrix.yaml names on each release of Paddle, on GitHub's own runners and on the CPU.
# It gets no secrets and cannot write to the repository, so it is safe for pull requests from forks.
name: paddle-matrix

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: paddle-matrix-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  INSTALL: "."

jobs:
  matrix:
    name: CPU
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - name: Install
        run: python -m pip install "$INSTALL"
      # A cancellation signals only the step's first process, hence exec.
      - name: Run
        run: exec paddle-matrix run --device cpu --strict-axes --verbose --out "$RUNNER_TEMP/report"
      - name: Report
        if: always()
        run: >-
          paddle-matrix report --out "$RUNNER_TEMP/report" --format md,html,junit
          --summary "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: always()
        with:
          name: report
          path: ${{ runner.temp }}/report
          if-no-files-found: ignore
