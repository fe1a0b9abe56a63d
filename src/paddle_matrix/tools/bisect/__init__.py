"""`bisect`: the release, or the version of a package, in which a behaviour changed.

Start at `command`. `search_space` chooses the values to search, and `halving` the next to run.
"""
