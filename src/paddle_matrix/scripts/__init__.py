"""What runs: a `Program` in memory, a `Script` that has a file, or a project's `Suite`.

The files that are copied into the environment along with one of these are its *companions*.
"""
