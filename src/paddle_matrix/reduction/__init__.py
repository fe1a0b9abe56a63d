"""Edits that make a script shorter. Nothing here runs a script: `search.reduction` does that."""
