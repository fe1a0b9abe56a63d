"""Whether a script gives the warning that its reporter complains of."""

import re
from collections.abc import Sequence

from paddle_matrix.inputs.bugs.judging.fold import Judged
from paddle_matrix.results.bug_reports import PastedReport, Status
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.text import without_colours
from paddle_matrix.vocabulary import Outcome

_WORDS_COMPARED = 10  # from the start of a message, since a pasted one is often cut
_LEAST_WORDS, _SHARE_OF_WORDS = 3, 0.8
_WORD = re.compile(r"[^\W\d_]+")


def judge_warning(
    report: PastedReport, cells: Sequence[Cell], folder: ResultFolder
) -> list[Judged]:
    """Look for the pasted warnings in each log. Empty if the report has none.

    Of several, those count that the script itself causes, since importing Paddle has its own.
    """
    said = [set(_words(text)[:_WORDS_COMPARED]) for text in report.claim.warnings]
    if not (wanted := [words for words in said if len(words) >= _LEAST_WORDS]):
        return []
    caused = "".join(
        text
        for cell in cells
        for run in folder.read_printouts(cell)[:1]
        for index, text in run.pieces
        if run.origins[index].stream == "warning"
    )
    wanted = [words for words in wanted if _has_warning(caused, words)] or wanted

    def status(cell: Cell) -> Status:
        log = folder.read_log(cell)
        if any(_has_warning(log, words) for words in wanted):
            return "present"
        return "absent" if cell.outcome is Outcome.PASS and not cell.uncalled else "unknown"

    return [Judged(cell, status(cell), is_right=True) for cell in cells]


def _has_warning(log: str, words: set[str]) -> bool:
    """Whether a line has nearly all of these words. Releases respell their messages."""
    lines = set(log.splitlines())
    return any(len(words & {*_words(line)}) >= _SHARE_OF_WORDS * len(words) for line in lines)


def _words(text: str) -> list[str]:
    return _WORD.findall(without_colours(text).lower())
