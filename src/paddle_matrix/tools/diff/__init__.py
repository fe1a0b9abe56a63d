"""`diff`: the first expression whose value differs between two environments.

Start with `command`. `tracing` does the runs, and `trace_comparison` finds the value.
"""
