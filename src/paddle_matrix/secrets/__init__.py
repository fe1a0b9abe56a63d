"""Keeps the values of environment variables out of results, reports and the terminal.

A hidden value is swapped for a placeholder as its column is made, so only the job that is sent to
an environment ever has it. What comes back from there is masked once it has been judged.

- `hiding` decides which values are hidden, and holds them.
- `masking` finds them in text and in records.
"""
