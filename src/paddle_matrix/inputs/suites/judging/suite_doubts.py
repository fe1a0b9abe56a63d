"""Withholds a verdict on a test where the way that pytest ran may be the cause."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from paddle_matrix.axes import PADDLE
from paddle_matrix.axes.selectors import ordered
from paddle_matrix.results.cell import Cell
from paddle_matrix.text import listed, one_line
from paddle_matrix.verdicts.case import Assessment, Case
from paddle_matrix.verdicts.contrasts import passes
from paddle_matrix.vocabulary import Verdict


def unless_due_to_the_runner(case: Case, found: Assessment) -> Assessment:
    """`found`, or else `inconclusive`. The further runs that it asks for may clear the doubt."""
    if not (found.finding.axis and any(cell.test_status for cell in case.asked)):
        return found
    for cells in _compared(case, found):
        passing, failing = list(filter(passes, cells)), [c for c in cells if not passes(c)]
        if doubt := _other_pytest(passing, failing) or _restart(case, passing, failing):
            seen = f"It fails on {case.where(failing)} and passes on {case.where(passing)}"
            summary = f"{seen}, but {doubt}"
            finding = case.finding(Verdict.INCONCLUSIVE, summary)
            return replace(found, finding=finding, decisive=[*found.decisive, *cells])
    return found


def _compared(case: Case, found: Assessment) -> list[Sequence[Cell]]:
    """The cells on both sides of each change that the verdict names."""
    if found.finding.axis != PADDLE.name:
        return [found.decisive]
    sides = ((change.before.paddle, change.after.paddle) for change in found.contrasts)
    return [[cell for cell in case.conclusive if cell.paddle in pair] for pair in sides]


def _other_pytest(passing: Sequence[Cell], failing: Sequence[Cell]) -> str | None:
    good, bad = _pytests_of(passing), _pytests_of(failing)
    if not (good and bad and good.isdisjoint(bad)):
        return None
    return (
        f"with other versions of pytest ({listed(ordered(bad))} against {listed(ordered(good))}), "
        "which may be the cause. Run them with one command, on Pythons that have a pytest in "
        "common."
    )


def _pytests_of(cells: Iterable[Cell]) -> set[str]:
    files = (wheel.as_file() for cell in cells for wheel in cell.dependencies)
    return {file.version for file in files if file.package == "pytest"}


def _restart(case: Case, passing: Sequence[Cell], failing: Sequence[Cell]) -> str | None:
    """Name the earlier test whose ending may explain the difference between the two sides."""
    for side, others in ((failing, passing), (passing, failing)):
        if not (side and others and all(cell.follows for cell in side)):
            continue
        fatal = one_line(side[0].follows or "", 200)
        restart = f"on {case.where(side)} pytest had to be restarted after `{fatal}`"
        # The other side may owe its outcome to the fatal test.
        lacks_a_test = {cell.follows for cell in side}.isdisjoint(cell.follows for cell in others)
        # A test that ends its own process has had no replay without the restart.
        if any(cell.order_dependent and cell.process_ending for cell in side) or (
            lacks_a_test and any(cell.order_dependent for cell in others)
        ):
            return f"it depends on the tests before it, and {restart}. Mend that test first."
        if lacks_a_test and all(cell.order_dependent is None for cell in others):
            return f"{restart}, which may be the cause. Run them with one command to find out."
    return None
