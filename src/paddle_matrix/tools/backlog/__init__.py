"""`triage` of many reports in one command, and `post --group`. Start at `command`.

`gathering` finds the reports, `tickets` reads them, `working` runs their triages side by side, and
`recording` stores them. `posting` sends the replies of one group. The table is drawn from the
stored results, in `inputs.backlog`.
"""
