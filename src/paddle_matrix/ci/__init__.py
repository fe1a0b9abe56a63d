"""What a CI job needs, so that it is green only for what ran.

- `jobs`: how the workflow divides a matrix.
- `gaps` and `unused`: what was asked for and did not run, and the `exclusions` that leave it out.
- `annotations`: those gaps, as GitHub Actions shows them on the page of a run.
"""
