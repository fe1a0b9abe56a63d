"""Why a run that ends without the reporter's bug may still be no evidence of a fix."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from paddle_matrix.inputs.bugs.judging.fold import Judged
from paddle_matrix.inputs.bugs.judging.quoted_output import printed_lines
from paddle_matrix.results.bug_reports import Objection, PastedReport
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.vocabulary import Outcome

_OF_LIBRARY = r"\*\*[ ]On[ ]entry[ ]to|Intel[ ](?:one)?MKL[ ]ERROR"
# What native code and NumPy say of a computation that has gone wrong, without stopping it.
_COMPLAINT = re.compile(
    rf"""
    ^ (?: [EF]\d{{4}}[ ][\d:.]+[ ]+\d+[ ](?P<file>\S+):\d+\]   # an error in glog
        | \s*(?:{_OF_LIBRARY}) | (?:ERROR|Error)\b
        | \S+:\d+:[ ](?P<warning>RuntimeWarning:.*)
      )
    """,
    re.VERBOSE | re.MULTILINE,
)


def with_objections(
    report: PastedReport, judged: Sequence[Judged], folder: ResultFolder
) -> list[Judged]:
    """The same, with `unknown` for each pass that has garbage or a new complaint in its output."""
    showing = [each.cell for each in judged if each.status == "present"]
    # A release may log an error whatever it runs. A maths library never does.
    usual = {each for each in _complaints(showing, folder) if not re.search(_OF_LIBRARY, each)}

    def objection_to(each: Judged) -> Objection | None:
        if each.status != "absent" or each.cell.outcome is not Outcome.PASS:
            return None
        if not each.reading and _varies_by_itself(each.cell, report.code, folder):
            return "varies"
        return "complains" if _complaints([each.cell], folder) - usual else None

    objections = map(objection_to, judged)
    return [
        replace(each, status="unknown", objection=objection) if objection else each
        for each, objection in zip(judged, objections, strict=True)
    ]


def _varies_by_itself(cell: Cell, code: str, folder: ResultFolder) -> bool:
    """Whether it prints other numbers from run to run, and neither a seed nor a clock says why."""
    runs = folder.read_printouts(cell)
    if any(run.read_clock for run in runs):
        return False
    alike = [run for run in runs[1:] if run.experiment or not cell.draws_unseeded]
    return bool(alike) and any(line.random for line in printed_lines([runs[0], *alike], code))


def _complaints(cells: Iterable[Cell], folder: ResultFolder) -> set[str]:
    """Those in the logs, less what the script prints itself."""
    found = set()
    for cell in cells:
        own = "".join(
            text
            for run in folder.read_printouts(cell)[:1]
            for index, text in run.pieces
            if run.origins[index].file and run.origins[index].stream == "stdout"
        )
        matches = (m for m in _COMPLAINT.finditer(folder.read_log(cell)) if m[0] not in own)
        found |= {match["file"] or match["warning"] or match[0] for match in matches}
    return found
