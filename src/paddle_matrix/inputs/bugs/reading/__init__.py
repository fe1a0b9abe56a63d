"""Reads a bug report's code, claim and environment from its text.

`reports.read_report` is the entry point. `thread` separates the posts, `extraction` finds the code,
and `other_frameworks` leaves out what Paddle cannot run. `passages` cuts up the rest of the text,
from which `claims` and `quotes` read what the reporter says.
"""
