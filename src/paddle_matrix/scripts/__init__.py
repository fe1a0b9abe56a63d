"""What runs: a `Program` in memory, or a `Script` that has a file. Start at `script`.

The files that are copied into the environment along with one of these are its *companions*.
`discovery` finds them in its source, and `missed_files` adds those that a run has looked for.
"""
