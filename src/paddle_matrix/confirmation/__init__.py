"""Loops that choose what to run next from what has run so far.

- `confirmation`, `chance`, `suites` and `reported`: the further runs that a verdict needs
- `bisection` and `lines`: the `bisect` command
- `tracing`: the `diff` command
- `reduction` and `triage`: the commands `reduce` and `triage`
"""
