# Answers an issue when a maintainer gives it the label `reproduce`. To have the answer brought up
# to date, take the label off and set it again. A collaborator may instead comment `/reproduce`,
# followed by a block of Python that fails where the bug is.
#
# The issue's code runs in the job `run`, in containers with no network, and that job's token can
# only read. The job `post` posts the reply and runs none of that code. No text of the issue or the
# comment reaches a shell: paddle-matrix fetches each by its number.
name: triage

on:
  issues:
    types: [labeled]
  issue_comment: # zizmor: ignore[dangerous-triggers] `allow` admits only those who may push
    types: [created]

permissions: {}

defaults:
  run:
    shell: bash

env:
  INSTALL: "."
  ISSUE: ${{ github.server_url }}/${{ github.repository }}/issues/${{ github.event.issue.number }}

jobs:
  allow:
    name: allow
    if: >-
      github.event.sender.type == 'User' && !github.event.issue.pull_request
      && (github.event.label.name == (vars.PADDLE_MATRIX_TRIAGE_LABEL || 'reproduce')
      || startsWith(github.event.comment.body, '/reproduce'))
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: read # any permission lets a token see who is a collaborator
    outputs:
      allowed: ${{ steps.permission.outputs.allowed }}
    steps:
      # Anybody can comment, and an issue template can set a label in the name of anybody. The event
      # does not show that a sender is a member, if their membership is private.
      - name: Check the sender
        id: permission
        env:
          GITHUB_TOKEN: ${{ github.token }}
          SENDER: ${{ github.event.sender.login }}
          NEEDED: ${{ github.event.comment.id && 'push' || 'triage' }}
        run: |
          allowed=$(curl --silent --show-error --fail --header "Authorization: Bearer $GITHUB_TOKEN" \
            "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/collaborators/$SENDER/permission" |
            python3 -c 'import json, sys; print(json.load(sys.stdin)["user"]["permissions"][sys.argv[1]])' "$NEEDED")
          echo "allowed=$allowed" >> "$GITHUB_OUTPUT"
          if [ "$allowed" != True ]; then
            echo "::notice::Nothing was run, since $SENDER lacks the permission '$NEEDED' here."
          fi

  run:
    name: run
    needs: allow
    if: needs.allow.outputs.allowed == 'True'
    concurrency:
      group: triage-${{ github.event.issue.number }}
      cancel-in-progress: true
    # To let strangers' code run on your own machines, set this variable to ["self-hosted", "gpu"].
    runs-on: ${{ fromJSON(vars.PADDLE_MATRIX_TRIAGE_RUNNER || '["ubuntu-latest"]') }}
    timeout-minutes: 30
    permissions:
      contents: read
      issues: read # to fetch the issue
    outputs:
      has_reply: ${{ steps.reply.outputs.artifact-id != '' }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          enable-cache: false
      - name: Install
        run: |
          uv venv --python 3.11 "$RUNNER_TEMP/tool"
          uv pip install --python "$RUNNER_TEMP/tool" "$INSTALL"
          echo "$RUNNER_TEMP/tool/bin" >> "$GITHUB_PATH"
      # A cancellation signals only the step's first process, hence exec.
      - name: Triage
        env:
          GITHUB_TOKEN: ${{ github.token }}
          COMMENT: ${{ github.event.comment.id }}
          PADDLE_MATRIX_MIRROR: ${{ (runner.environment == 'self-hosted' || startsWith(vars.PADDLE_MATRIX_MIRROR, 'http')) && vars.PADDLE_MATRIX_MIRROR || '' }}
        run: >-
          exec paddle-matrix triage "$ISSUE" --runtime docker --budget 20m
          --out "$RUNNER_TEMP/triage" ${COMMENT:+--script "$ISSUE#issuecomment-$COMMENT"}
      # A report with no code fails the step above, and still has a reply that asks for some.
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        id: reply
        if: ${{ !cancelled() }}
        with:
          name: reply
          path: ${{ runner.temp }}/triage/reply.md
          if-no-files-found: ignore
          overwrite: true
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: always()
        with:
          name: results
          path: ${{ runner.temp }}/triage
          if-no-files-found: ignore
          overwrite: true

  post:
    name: post
    needs: run
    if: ${{ !cancelled() && needs.run.outputs.has_reply == 'true' }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      issues: write # to post the comment, or edit it
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
      - run: python -m pip install "$INSTALL"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: reply
          path: ${{ runner.temp }}/reply
      - name: Post
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: paddle-matrix post "$ISSUE" "$RUNNER_TEMP/reply/reply.md"
