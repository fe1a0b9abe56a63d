# Runs every scenario in every environment of matrix.yaml, and fails if any of that did not run.
# It has no pull_request trigger: that would run a fork's code on the self-hosted runners.
name: matrix

on:
  workflow_dispatch:
  schedule:
    - cron: "17 3 * * 1"
  push:
    branches: [main]

permissions: {}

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
      jobs: ${{ steps.plan.outputs.jobs }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - run: python -m pip install nox
      - name: Plan
        id: plan
        run: |
          nox -s plan -- --json > plan.json
          python -c 'import json; print("jobs=" + json.dumps(json.load(open("plan.json"))["jobs"]))' >> "$GITHUB_OUTPUT"

  # One job runs all environments, since a verdict may need further runs of any two of them. If that
  # job needs a GPU runner, a second one runs the CPU environments, and does not wait for it.
  run:
    name: ${{ matrix.name }}
    needs: plan
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.jobs) }}
    concurrency:
      group: matrix-${{ github.ref }}-${{ matrix.name }}
      cancel-in-progress: false
    # A mirror that is a folder exists only on the self-hosted runners, so a CPU job whose wheel
    # has to come from there runs there too.
    runs-on: >-
      ${{ fromJSON((matrix.needs_gpu || (matrix.needs_vendor && vars.PADDLE_MATRIX_MIRROR && !startsWith(vars.PADDLE_MATRIX_MIRROR, 'http')))
      && '["self-hosted", "gpu"]' || '["ubuntu-latest"]') }}
    timeout-minutes: 360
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
      # A cancellation signals only the step's first process, hence exec.
      # --upgrade keeps a runner's old cache from deciding the versions of packages.
      - name: Run
        env:
          SCOPE: ${{ matrix.is_whole && '--strict-axes' || '--device=cpu' }}
          PADDLE_MATRIX_MIRROR: ${{ (runner.environment == 'self-hosted' || startsWith(vars.PADDLE_MATRIX_MIRROR, 'http')) && vars.PADDLE_MATRIX_MIRROR || '' }}
          # Set this repository variable to `unreachable`, `unfit-card` or both, for a warning in
          # place of a failure.
          TOLERATE: ${{ vars.PADDLE_MATRIX_TOLERATE || 'none' }}
          # The job for the CPU alone leaves the bugs that need a GPU to the other one.
          LEFT_TO_GPU: ${{ !matrix.is_whole && ',needs-gpu' || '' }}
        run: >-
          exec nox -s matrix -- "$SCOPE" --strict --tolerate "$TOLERATE$LEFT_TO_GPU" --upgrade
          --runtime docker --fresh --verbose --out "$RUNNER_TEMP/report"
      - name: Report
        if: always()
        run: >-
          nox -s report -- --out "$RUNNER_TEMP/report" --format md,html,junit
          --summary "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: always()
        with:
          name: ${{ matrix.is_whole && 'report' || 'report-cpu' }}
          path: ${{ runner.temp }}/report # emptied for each job, so never an earlier job's results
          if-no-files-found: ignore
          overwrite: true
