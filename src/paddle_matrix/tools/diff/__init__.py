"""`diff`: the first expression whose value differs between two environments.

Start with `command`. `tracing` does the runs, `trace_comparison` finds the value, and `explaining`
puts it into words.
"""
