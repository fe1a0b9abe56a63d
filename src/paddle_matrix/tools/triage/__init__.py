"""`triage`: from a bug report to a reply, and to a scenario."""
