"""What a CI job needs, so that it is green only for what ran.

- `jobs`: how the workflow divides a matrix.
- `gaps`: what was asked for and did not run, with the `exclusions` that would leave it out.
- `annotations`: those gaps, as GitHub Actions shows them on the page of a run.
"""
