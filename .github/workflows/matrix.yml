# Runs every scenario in every environment of matrix.yaml, and merges the results into one report.
# It has no pull_request trigger: that would run a fork's code on the self-hosted runners.
name: matrix

on:
  workflow_dispatch:
  schedule:
    - cron: "17 3 * * 1"
  push:
    branches: [main]

permissions: {}

concurrency:
  group: matrix-${{ github.ref }}
  cancel-in-progress: false

defaults:
  run:
    shell: bash

jobs:
  plan:
    name: plan
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
    outputs:
      environments: ${{ steps.plan.outputs.environments }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - run: python -m pip install nox
      # Everything is first stored as not run, so the report shows what a job that dies has missed.
      - name: Plan
        id: plan
        run: |
          nox -s plan -- --json --out parts/plan > plan.json
          python -c 'import json; print("environments=" + json.dumps(json.load(open("plan.json"))["environments"]))' >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: part-plan
          path: parts
          overwrite: true

  run:
    name: ${{ matrix.id }}
    needs: plan
    if: needs.plan.outputs.environments != '[]' # GitHub takes an empty matrix for an error
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.environments) }}
    # A mirror that is a folder exists only on the self-hosted runners, so a CPU job whose wheel
    # has to come from there runs there too.
    runs-on: >-
      ${{ fromJSON((matrix.device == 'gpu' || (matrix.needs_vendor && vars.PADDLE_MATRIX_MIRROR && !startsWith(vars.PADDLE_MATRIX_MIRROR, 'http')))
      && '["self-hosted", "gpu"]' || '["ubuntu-latest"]') }}
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # setup-python fails on most Linux systems that are not Ubuntu. uv has a Python for any.
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          enable-cache: false
      - name: Install nox
        run: |
          uv venv --python 3.11 "$RUNNER_TEMP/nox"
          uv pip install --python "$RUNNER_TEMP/nox" nox
          echo "$RUNNER_TEMP/nox/bin" >> "$GITHUB_PATH"
      # A cancellation signals only the step's first process, hence exec. No job sees two releases,
      # so --repeat 2 gives every script the second run that confirms a difference between them.
      # --upgrade has a runner with an old cache resolve packages as the plan did.
      - name: Run
        env:
          ID: ${{ matrix.id }}
          PADDLE: ${{ matrix.paddle }}
          DEVICE: ${{ matrix.device }}
          PADDLE_MATRIX_MIRROR: ${{ (runner.environment == 'self-hosted' || startsWith(vars.PADDLE_MATRIX_MIRROR, 'http')) && vars.PADDLE_MATRIX_MIRROR || '' }}
          # Set this repository variable to `none` to fail a job in which anything does not run.
          TOLERATE: ${{ vars.PADDLE_MATRIX_TOLERATE || 'unreachable,unfit-card' }}
        run: >-
          exec nox -s matrix -- --paddle "$PADDLE" --device "$DEVICE" --column "$ID" --upgrade
          --runtime docker --fresh --repeat 2 --strict --tolerate "$TOLERATE" --verbose
          --out "$RUNNER_TEMP/parts/$ID"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: always()
        with:
          name: part-${{ matrix.id }}
          path: ${{ runner.temp }}/parts # emptied for each job, so never an earlier job's results
          if-no-files-found: ignore
          overwrite: true

  report:
    name: report
    needs: [plan, run]
    if: always() && needs.plan.result == 'success'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - run: python -m pip install nox
      # Each artifact holds one folder of its own name, so none overwrites another.
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: part-*
          path: parts
          merge-multiple: true
      - name: Merge
        run: >-
          nox -s report -- parts --out merged --format md --format html --format junit
          --summary "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: always()
        with:
          name: report
          path: merged
          overwrite: true
