"""The runs that `triage` chooses for a bug report. `investigation.py` lists the steps."""
