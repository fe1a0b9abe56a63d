"""Whether a script is as slow as its reporter says. Durations are never compared as values."""

import re
from collections.abc import Sequence
from statistics import median

from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.bugs.judging.claimed_values import Match, Reading
from paddle_matrix.inputs.bugs.judging.fold import Judged
from paddle_matrix.inputs.bugs.judging.quoted_output import Printed, Quoted, printed_lines
from paddle_matrix.output.tokens import Token
from paddle_matrix.results.bug_reports import PastedReport, Status
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.printouts import Printout
from paddle_matrix.vocabulary import Outcome

_SLOW, _AS_FAST = 2.0, 1.25  # times what it is held against; between them, it cannot be told
_LEAST_SECONDS = 0.005  # of the slower side; less is noise
_OTHER_LIBRARY = re.compile(r"torch|numpy|scipy|(?<![a-z])np(?![a-z])", re.IGNORECASE)

_Place = tuple[object, int]  # a statement, and which of the values on its line


class _Timings:
    """The durations that one cell prints. Each is the least of its runs, since noise only adds."""

    def __init__(self, runs: Sequence[Printout], code: str) -> None:
        moved = [run for run in runs if run.experiment and run.read_clock]
        # A duration is what changes when only the clock does.
        timed = [n for n in printed_lines([runs[0], *moved], code) if n.random] if moved else []
        self.lines: dict[_Place, Printed] = {
            (line.line.origin.identity, index): line
            for line in timed
            for index, token in enumerate(line.values)
            if token in line.random and _seconds(token) > 0
        }
        plain = [_durations(run, code) for run in runs if not run.experiment]
        self.seconds = {p: min(run[p] for run in plain if p in run) for p in self.lines}


def judge_speed(report: PastedReport, cells: Sequence[Cell], folder: ResultFolder) -> list[Judged]:
    """Hold the script's own timing against its other one, or else against the fastest release.

    Empty if the report is not about speed, or the script prints no duration.
    """
    passing = [c for c in cells if c.outcome is Outcome.PASS and report.claim.is_about_speed]
    timings = {
        cell: found
        for cell in passing
        if (runs := folder.read_printouts(cell)) and (found := _Timings(runs, report.code)).seconds
    }
    if not timings:
        return []
    ratios = _ratios(report, timings)
    own = [ratio for cell, ratio in ratios.items() if report.order_of(cell.paddle) == "same"]
    is_of_gpu = report.claim.hardware and "cpu" not in report.claim.words.lower()
    shows = max(own or ratios.values(), default=0) >= _SLOW

    def judged(cell: Cell) -> Judged:
        status: Status = "unknown"
        if shows and cell in ratios and not (is_of_gpu and cell.device == "cpu"):
            status = "present" if ratios[cell] >= _SLOW else status
            status = "absent" if ratios[cell] <= _AS_FAST else status
        lines = list(dict.fromkeys(timings[cell].lines.values())) if cell in timings else []
        return Judged(cell, status, Reading(Match.UNCLEAR, lines=lines), is_right=True)

    return list(map(judged, cells))


def _ratios(report: PastedReport, timings: dict[Cell, _Timings]) -> dict[Cell, float]:
    """For each cell, how many times slower the timed code is than it should be."""
    lines = next(iter(timings.values())).lines
    slow, fast = _quoted_pair(report, lines) or _paddle_and_other(lines)
    seconds = {cell: own.seconds for cell, own in timings.items() if slow in own.seconds}
    if fast is None:
        best = min((own[slow] for own in seconds.values()), default=0)
        is_measurable = any(own[slow] >= _LEAST_SECONDS for own in seconds.values())
        return {cell: own[slow] / best for cell, own in seconds.items() if is_measurable and best}
    return {
        cell: own[slow] / own[fast]
        for cell, own in seconds.items()
        if own.get(fast) and max(own[slow], own[fast]) >= _LEAST_SECONDS
    }


def _quoted_pair(
    report: PastedReport, lines: dict[_Place, Printed]
) -> tuple[_Place, _Place] | None:
    """The longest and the shortest duration that the report quotes, if they are far apart."""
    quotes = grouped((Quoted(q) for q in report.claim.quotes if q.is_line), lambda q: q.words)
    said = {
        place: _seconds(quotes[line.words][-1].values[place[1]])
        for place, line in lines.items()
        if line.words in quotes and any(line.words)
    }
    ranked = sorted((place for place in said if said[place] > 0), key=said.__getitem__)
    is_apart = ranked and said[ranked[-1]] >= _SLOW * said[ranked[0]]
    return (ranked[-1], ranked[0]) if is_apart else None


def _paddle_and_other(lines: dict[_Place, Printed]) -> tuple[_Place, _Place | None]:
    """The last duration of Paddle's, and the last whose label names another library."""

    def is_others(place: _Place) -> bool:
        label = " ".join(word or "\n" for word in lines[place].words).split("\n")[place[1]]
        return bool(_OTHER_LIBRARY.search(label)) and "paddle" not in label

    others = list(filter(is_others, lines))
    own = [place for place in lines if place not in others]
    return (own[-1], others[-1] if others else None) if own else (others[-1], others[-1])


def _durations(run: Printout, code: str) -> dict[_Place, float]:
    """What a run printed at each place; of a loop, the median."""
    values = (
        ((line.line.origin.identity, index), _seconds(token))
        for line in printed_lines([run], code)
        for index, token in enumerate(line.values)
    )
    by_place = grouped(values, lambda pair: pair[0])
    return {place: median(seconds for _, seconds in own) for place, own in by_place.items()}


def _seconds(token: Token) -> float:
    return token.numbers[0].value.real if len(token.numbers) == 1 else 0
