"""What a suite's counts would hide: tests that are newly skipped, and rules that cover none."""

from collections.abc import Iterator, Sequence

from paddle_matrix.axes import Column
from paddle_matrix.config.suites import holds
from paddle_matrix.report.overview import Overview, Row
from paddle_matrix.results.model import Cell
from paddle_matrix.text import counted, one_line
from paddle_matrix.vocabulary import Outcome


def skipped_but_passing(rows: Sequence[Row], overview: Overview) -> Iterator[str]:
    """Yield a sentence for each set of columns that skip the same tests, which pass elsewhere."""
    passing = [row.script.test or "" for row in rows if _passes_somewhere(row)]
    known = set(passing)
    by_column: dict[Column, dict[str, Cell]] = {}
    for cell in (c for row in rows for c in row.current if c.test_status == "skipped"):
        name = cell.test or ""
        tests = (t for t in passing if holds(name, t)) if cell.is_collector else known & {name}
        for test in tests:
            by_column.setdefault(cell.column, {})[test] = cell
    alike: dict[tuple[str, ...], list[Cell]] = {}
    for skipped in by_column.values():
        alike.setdefault(tuple(skipped), []).append(next(iter(skipped.values())))
    for names, cells in alike.items():
        yield (
            f"Skipped on {overview.where(cells)}, and passing elsewhere: "
            f"{counted(len(names), 'test')}, as in `{one_line(cells[0].test or '', 200)}`. "
            f"{cells[0].reason or ''}"
        ).strip()


def idle_expectations(rows: Sequence[Row]) -> Iterator[str]:
    """Yield a sentence for each expectation whose `test` is none of the suite's."""
    suite = rows[0].script.suite
    cells = [row.current[0] for row in rows if row.current]
    if not suite or suite.is_for_one_test or all(cell.is_collector for cell in cells):
        return
    unopened = [cell.test or "" for cell in cells if cell.is_collector]
    ids = {name for row in rows for cell in row.current for name in cell.test_ids}
    for rule in suite.settings.expect:
        is_used = any(map(rule.is_about, ids))
        if not (is_used or any(map(rule.may_be_within, unopened))):
            yield f"The expectation for `{one_line(rule.test, 200)}` covers no test that was found."


def absence_of(row: Row, tested: Sequence[Cell], overview: Overview) -> Iterator[str]:
    """Yield a sentence if a test that never passes does not exist in all the `tested` columns."""
    lacking = [cell for cell in tested if cell.column not in row.cells]
    if lacking and not (_passes_somewhere(row) or any(c.is_collector for c in row.current)):
        yield (
            f"No test has this id on {overview.where(lacking)}. If it has another id there, the "
            "failure may be new."
        )


def _passes_somewhere(row: Row) -> bool:
    return any(cell.outcome is Outcome.PASS and not cell.is_collector for cell in row.current)
