"""`triage`: from a bug report to a reply, and to a scenario. Start at `command`.

`source` reads the report, `search` chooses the runs, and `post` sends the reply to `github`.
"""
