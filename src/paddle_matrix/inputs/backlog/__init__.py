"""What the answers to many bug reports say together. `tools.backlog` does their runs.

`groups` decides what to do next about each report, `duplicates` finds those that fail alike, and
`showing` lays out the table.
"""
