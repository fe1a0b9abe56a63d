"""`reduce`: a short script that fails in the same way as a long one.

Start at `command`. `question` runs the script to see where it fails, `search` looks for the
shortest version that still does, and `edits` proposes the versions to try.
"""
