"""Folds neighbouring releases with equal results into one column of a table."""

from collections.abc import Sequence
from itertools import groupby

from paddle_matrix.axes import Column
from paddle_matrix.axes.ranges import spans
from paddle_matrix.report.overview import Overview, Row


def fold_equal_releases(
    overview: Overview, rows: Sequence[Row], columns: Sequence[Column]
) -> list[list[Column]]:
    """Group the neighbouring columns that differ only in their release, and in none of `rows`."""

    def contents(column: Column) -> object:
        return overview.labels.setup(column), [row.entry(column) for row in rows]

    return [list(group) for _, group in groupby(columns, contents)]


def release_spans(overview: Overview, columns: Sequence[Column], dash: str) -> list[str]:
    """The releases of these columns, as ranges that take in no release which did not run."""
    return spans((column.paddle for column in columns), overview.releases, dash)
