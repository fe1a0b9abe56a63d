"""Reads a bug report's code, claim and environment from its text.

`reports.read_report` is the entry point. `thread` separates the posts, `extraction` finds the code,
`guessing` finds more where that fails, and `snippets` makes it ready to run. `passages` cuts up the
rest of the text, from which `claims` and `quotes` read what the reporter says.
"""
