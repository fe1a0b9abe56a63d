"""From the evidence of one run to its outcome, and whether two failures are the same."""
