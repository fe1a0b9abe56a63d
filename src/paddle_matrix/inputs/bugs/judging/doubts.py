"""Why a run without the reporter's bug may not mean that the bug is absent."""

from collections.abc import Sequence
from itertools import takewhile

from paddle_matrix.axes import PYTHON
from paddle_matrix.inputs.bugs.judging.judgement import Judged
from paddle_matrix.results.bug_reports import Doubt, PastedReport
from paddle_matrix.vocabulary import Outcome


def doubt_about(releases: Sequence[Judged], reports: Sequence[PastedReport]) -> Doubt | None:
    """Why the bug may not have been able to show, if it showed on none of the releases."""
    report, claim = reports[0], reports[0].claim
    if any(each.status == "present" for each in releases):
        return None
    absent = [each for each in releases if each.status == "absent"]
    on_gpu = bool(absent) and all(each.cell.device == "gpu" for each in absent)
    if claim.hardware and not (claim.hardware == "gpu" and on_gpu):
        return claim.hardware
    orders = {report.order_of(each.cell.paddle) for each in absent}
    is_right = all(each.is_right for each in absent)
    reasons: dict[Doubt, object] = {
        "partial": any(map(_may_need_what_is_left_out, reports)) and not is_right,
        "alternative": report.alternatives,
        "setup": all(set(report.lacking_in(each.cell.column)) - {PYTHON} for each in absent),
        # If it is absent only from later releases, it is more likely fixed.
        "platform": claim.platform and orders & {"same", None},
        "intermittent": claim.is_intermittent,
        "earlier": orders == {"earlier"},
        "own-release": any(_is_open_on_their_release(each, report) for each in releases),
    }
    return next((doubt for doubt, holds in reasons.items() if holds and absent), None)


def false_fixes(releases: Sequence[Judged], report: PastedReport) -> list[Judged]:
    """The releases that only seem to have fixed the bug.

    If the bug is gone by the very release on which the reporter sees it, then what went away is not
    all that they see.
    """
    later = list(takewhile(lambda each: each.status != "present", reversed(releases)))
    gone = [each for each in later if each.status == "absent"]
    is_too_soon = any(report.order_of(each.cell.paddle) in ("earlier", "same") for each in gone)
    # If they name only a series, theirs may be one of it that has the bug.
    showing = {report.order_of(each.cell.paddle) for each in releases if each.status == "present"}
    return gone if is_too_soon and showing and "same" not in showing else []


def _is_open_on_their_release(judged: Judged, report: PastedReport) -> bool:
    """Whether it does something there that was not taken for their bug, and yet may be."""
    has_run = judged.cell.outcome is not Outcome.NOT_RUN
    return has_run and judged.status == "unknown" and report.order_of(judged.cell.paddle) == "same"


def _may_need_what_is_left_out(report: PastedReport) -> bool:
    """Whether their check was left out, or their failure may be a clash of two imports."""
    failure = report.said.failure
    is_of_import = (failure.script_code or "").startswith(("import ", "from "))
    is_of_loading = is_of_import or failure.exception in ("ImportError", "OSError")
    return report.is_partial or (bool(report.left_out) and is_of_loading)
