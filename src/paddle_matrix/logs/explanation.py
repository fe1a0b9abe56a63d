"""Gathers all that a log or a bug report says, without running anything."""

from paddle_matrix.logs.cleaning import plain_lines
from paddle_matrix.logs.failures import parse_failure
from paddle_matrix.logs.hints import hints_for
from paddle_matrix.logs.versions import read_versions
from paddle_matrix.results.bug_reports import Explanation


def explain(text: str) -> Explanation:
    """Read the failure, the environment and the hints from a log or a whole bug report."""
    lines = plain_lines(text)
    return Explanation(
        failure=parse_failure(lines), environment=read_versions(lines), hints=hints_for(lines)
    )
