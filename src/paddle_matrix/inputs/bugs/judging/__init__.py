"""Decides in which environments a reported bug shows.

Start at `reproduction.reproduce` for a pasted report, or at `scenario_bugs.check_scenario` for a
scenario with a header. Both give each cell a status, and `fold` makes one answer of those.

For a report, `judgement` picks the kind of claim, each of which has a `claimed_` module. For a
wrong value, `wrong_values` leads: `roles` says which quotes the reporter got, and `own_checks`
reads the script's comparisons. `partial_fixes` looks for a result that a fix has left wrong, with
the help of `lineage`. `objections` and `doubts` take back an all-clear without evidence, and
`unrun` finds what a report says beyond its scripts.
"""
