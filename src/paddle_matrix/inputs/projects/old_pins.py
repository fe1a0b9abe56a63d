"""Keeps a project's own limit on a package from being taken for a fault of Paddle's."""

from paddle_matrix.axes import Package
from paddle_matrix.results.cell import Cell
from paddle_matrix.text import listed
from paddle_matrix.verdicts.case import Assessment, Case
from paddle_matrix.verdicts.contrasts import failing_among
from paddle_matrix.vocabulary import Verdict


def doubt_for_pins(case: Case, found: Assessment) -> Assessment:
    """`found`, or else `inconclusive` if Paddle does not even work with the packages asked for."""
    rests_on = [change.failing for change in found.contrasts] or failing_among(case.conclusive)
    cell = next((cell for cell in rests_on if _suspects(case, cell)), None)
    if not cell or found.finding.verdict in (Verdict.ENVIRONMENT, Verdict.FLAKY):
        return found
    summary = (
        f"It {case.history(case.conclusive)}, but Paddle {cell.paddle} itself does not work with "
        f"{listed(_suspects(case, cell))}. Loosen the requirement that asks for that, in the "
        "project or in `--with`, and run it again."
    )
    return case.inconclusive(summary)


def _suspects(case: Case, cell: Cell) -> list[str]:
    """The packages that are not the release's own, if it fails its self-check with them."""
    environment = case.setting.environments.get(cell.column)
    if not (environment and environment.self_check and environment.self_check.problem):
        return []
    axes = (axis for axis in cell.column.chosen_axes if isinstance(axis, Package))
    return [axis.label(cell.column.value(axis)) for axis in axes]
