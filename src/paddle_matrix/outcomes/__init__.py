"""From the evidence of one run to its outcome, and whether two failures are the same.

Start with `classification` for the first, and with `signatures` for the second.
"""
