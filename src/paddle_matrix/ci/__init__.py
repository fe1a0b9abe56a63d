"""What a CI job needs, so that it is green only for what ran.

- `unrun`: the `Gap`s that a run's cells show, and the `exclude` that would leave each out.
- `unused`: the gaps that have no cell at all.
- `workflow`: how GitHub Actions divides a matrix into jobs, and shows those gaps.
"""
