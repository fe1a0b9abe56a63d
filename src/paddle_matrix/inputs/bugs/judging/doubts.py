"""Why a bug that has shown on no release may not have been able to, or a fix not be all."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from paddle_matrix.axes import PYTHON
from paddle_matrix.inputs.bugs.judging.claimed_failures import missing_from_report
from paddle_matrix.inputs.bugs.judging.fold import Judged
from paddle_matrix.inputs.bugs.judging.judgement import Snippets
from paddle_matrix.inputs.bugs.judging.unrun import has_unrun_trigger, names_unrun_calls
from paddle_matrix.inputs.bugs.reading.releases import LATEST, rank, releases_in
from paddle_matrix.results.bug_reports import ClaimKind, Doubt, PastedReport, Reservation
from paddle_matrix.results.cell import Cell
from paddle_matrix.text import one_line
from paddle_matrix.vocabulary import Outcome, version_key

# Errors that Python raises before any device has a part.
_OF_NO_DEVICE = ("ImportError", "ModuleNotFoundError", "AttributeError", "TypeError")
_GPU = re.compile("gpu|cuda|cudnn", re.IGNORECASE)
_ON_THE_GPU = re.compile(r"\bon (?:\w+ )?(?:gpu|cuda)|(?:gpu|cuda) ?(?:only|[上下])", re.IGNORECASE)
_MAX_STATEMENT = 120


def doubt_about(
    kind: ClaimKind, releases: Sequence[Judged], reports: Sequence[PastedReport], has_untried: bool
) -> Doubt | None:
    report, claim = reports[0], reports[0].claim
    if any(each.status == "present" for each in releases):
        return None
    absent = [each for each in releases if each.status == "absent"]
    if not absent:
        return _obstacle(kind, releases, report)
    on_gpu = claim.hardware == "gpu" and all(each.cell.device == "gpu" for each in absent)
    if claim.hardware and not (on_gpu or _is_of_no_device(report)):
        return claim.hardware
    orders = {report.order_of(each.cell.paddle) for each in absent}
    reasons: dict[Doubt, object] = {
        "partial": any(_may_need_what_is_left_out(each, absent) for each in reports),
        "alternative": report.alternatives,
        "trigger": kind in ("failure", "error", "crash") and has_unrun_trigger(reports),
        "statement": not any(map(_has_their_statement, reports)),
        "setup": all(set(report.lacking_in(each.cell.column)) - {PYTHON} for each in absent),
        # If it is absent only from later releases, it is more likely fixed.
        "platform": claim.platform and orders & {"same", None},
        "intermittent": claim.is_intermittent,
        "earlier": orders == {"earlier"},
        "own-release": any(_is_open_on_their_release(each, report) for each in releases),
        "untried": has_untried,
    }
    return next((doubt for doubt, holds in reasons.items() if holds), None)


def reservations_about(releases: Sequence[Judged], snippets: Snippets) -> Iterator[Reservation]:
    """Yield why a bug that has shown, and is gone in the last releases, may not be over."""
    reports = [report for report, _ in snippets]
    report = reports[0]
    gone = list(takewhile(lambda each: each.status != "present", reversed(releases)))
    absent = [each.cell for each in gone if each.status == "absent"]
    if len(gone) == len(releases) or not absent:
        return
    # The CPU and the GPU have kernels of their own, and a fix may be for only one.
    asks_for_gpu = report.claim.hardware and any("cpu-place" in c.adaptations for c in absent)
    only_cpu = all(cell.device == "cpu" for cell in absent)
    if only_cpu and (_blames_its_device(report) or asks_for_gpu):
        yield "device"
    last_with_bug = version_key(releases[-len(gone) - 1].cell.paddle)
    later = [each for each in report.comments.releases if version_key(each) > last_with_bug]
    if (later or report.comments.go_on) and not report.script:
        yield "comments"
    named = releases_in(report.claim.words)
    is_as_new = (rank(each) >= rank(absent[-1].paddle) for each in named if each != LATEST)
    if not report.script and (any(is_as_new) or (named[1:] and LATEST in named)):
        yield "newer"
    if unchanged_statement(gone[::-1]):
        yield "unchanged"
    if not report.script and names_unrun_calls(reports):
        yield "unrun"
    beside = (cell for _, cells in snippets for cell in cells if cell.column == absent[0].column)
    if absent[0].outcome is Outcome.PASS and any(map(_fails_in_paddle, beside)):
        yield "other_script"


def _blames_its_device(report: PastedReport) -> bool:
    """Whether it ties the bug to its hardware, which is more than that they have a GPU."""
    if report.claim.hardware != "gpu":
        return report.claim.hardware is not None
    said = f"{report.title} {report.said.failure.message}"
    return bool(_GPU.search(said) or _ON_THE_GPU.search(report.claim.words))


def _fails_in_paddle(cell: Cell) -> bool:
    is_its_own_fault = cell.foreign or cell.raised_outside_paddle or missing_from_report(cell)
    return cell.outcome.fails and cell.outcome.is_conclusive and not is_its_own_fault


def unchanged_statement(releases: Sequence[Judged]) -> str | None:
    """One that prints a further result, which the last release without the bug has not changed."""
    last = [each.reading for each in releases if each.status == "absent"][-1:]
    lines = (line for reading in last if reading for line in reading.unchanged)
    return next((one_line(each.line.origin.code, _MAX_STATEMENT) for each in lines), None)


def _obstacle(kind: ClaimKind, releases: Sequence[Judged], report: PastedReport) -> Doubt | None:
    """What kept every release from giving an answer. A mention of a GPU comes last."""
    ran = [each.cell for each in releases if each.cell.outcome is not Outcome.NOT_RUN]
    if any(map(missing_from_report, ran)):
        return None
    if ran and all(cell.outcome is not Outcome.PASS for cell in ran):
        return "stops"
    if ran and (kind == "unread" or any(each.objection for each in releases)):
        return None
    if ran and report.guesses:
        return "guess"
    return None if ran and {cell.device for cell in ran} != {"cpu"} else report.claim.hardware


def _is_of_no_device(report: PastedReport) -> bool:
    failure = report.said.failure
    is_pythons = failure.exception in _OF_NO_DEVICE and not failure.location
    is_about_devices = re.search(r"cuda|gpu|cudnn|\.so|dll", report.code + failure.message, re.I)
    return is_pythons and report.claim.hardware == "gpu" and not is_about_devices


def _has_their_statement(report: PastedReport) -> bool:
    """Whether the script has the line at which their traceback fails, or at least its calls."""
    theirs = report.said.failure.script_code or ""
    code = "".join(report.code.split())
    calls = re.findall(r"\w+\(", theirs)
    has_its_calls = bool(calls) and all(call in code for call in calls)
    return bool(report.script) or has_its_calls or "".join(theirs.split()) in code


def _is_open_on_their_release(judged: Judged, report: PastedReport) -> bool:
    """Whether it does something there that was not taken for their bug, and yet may be."""
    has_run = judged.cell.outcome is not Outcome.NOT_RUN
    return has_run and judged.status == "unknown" and report.order_of(judged.cell.paddle) == "same"


def _may_need_what_is_left_out(report: PastedReport, absent: Sequence[Judged]) -> bool:
    """Whether their check was left out, or their failure may be a clash of two imports."""
    failure = report.said.failure
    is_of_import = (failure.script_code or "").startswith(("import ", "from "))
    is_of_loading = is_of_import or failure.exception in ("ImportError", "OSError")
    prints_right_value = all(each.reading and each.is_right for each in absent)
    return (report.is_partial and not prints_right_value) or (
        bool(report.left_out) and is_of_loading
    )
