"""Judges runs from their stored evidence. Nothing here runs a script.

Where to start reading:

- one run's outcome: `outcomes`, with `unrelated`, `devices`, `assertions` and `run_notes`
- whether two failures are the same: `signatures`
- one script's verdict: `verdicts`, with `case`, `contrasts`, `environment_verdicts` and `caveats`
- `changed` and `slower`: `output_*`, `numbers`, `slowdowns` and `costs`
- the `diff` command: `diff`, `trace_comparison` and `snapshot_comparison`
- whether a bug report is reproduced: `reproduction`, `claims`, `claimed_*`, `quoted_*`, `doubts`
- whether a scenario has shown its bug: `scenario_bugs` and `scenario_bug_summary`
- the tests of a pytest suite: `suite_*`
- all of this for a whole set of results: `conclusions`
"""
