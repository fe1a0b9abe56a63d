"""Compares each script on a wheel with itself on a release, in environments that are alike."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from paddle_matrix.axes import PADDLE
from paddle_matrix.axes.selectors import ordered
from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.wheels.failures import FailureComparer
from paddle_matrix.logs.cleaning import mask_volatile
from paddle_matrix.output.channels import new_warnings
from paddle_matrix.report.overview import Overview, Row
from paddle_matrix.results.bug_reports import Reproduction
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.comparability import obstacle_to_blame
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.vocabulary import Outcome, ScriptName, Verdict, is_wheel, version_key

# Of a script's environments, the one whose effect comes first here stands for them all.
Effect = Literal["breaks", "changes", "unknown", "fixes", "same"]
_Pair = tuple[Cell, Cell]  # on the release, and on the wheel


@dataclass(frozen=True)
class WheelEffect:
    wheel: str
    release: str | None  # that it is compared with, if any ran
    scripts: Mapping[Effect, Sequence[ScriptName]]
    noun: str  # for what those are
    fault: str | None = None  # how Paddle fails in it, if it does not pass the self-check
    failing: Collection[ScriptName] = ()  # on the release and on the wheel


def wheel_effects(rows: Sequence[Row], overview: Overview) -> Iterator[WheelEffect]:
    """For each wheel, against the last release before it that ran, or else the first after it."""
    rows = [row for row in rows if not (row.script.compat or _only_collects(row))]
    cells = [cell for row in rows for cell in row.current]
    releases = ordered(c.paddle for c in cells if c.has_result and not is_wheel(c.paddle))
    noun = "test" if all(row.script.suite for row in rows) else "script"
    results = overview.results
    further = grouped(results.controls, lambda cell: cell.name)
    environments = {e.column: e for e in (*results.control_environments, *results.environments)}
    failures = FailureComparer(overview.folder, environments)
    working = {cell.paddle for cell in cells if cell.has_result}
    faults = {c.paddle: c.wheel_fault for c in cells if c.wheel_fault and c.paddle not in working}
    for wheel in ordered(cell.paddle for cell in cells if is_wheel(cell.paddle)):
        if not releases:
            yield WheelEffect(wheel, None, {}, noun, faults.get(wheel))
            continue
        earlier = [each for each in releases if version_key(each) < version_key(wheel)]
        release = earlier[-1] if earlier else releases[0]
        effects = {
            row.script.name: _effect(
                row, further.get(row.script.name, ()), release, wheel, failures
            )
            for row in rows
            if any(cell.paddle in (release, wheel) for cell in row.current)
        }
        scripts = grouped(effects, effects.__getitem__)
        failing = {
            row.script.name
            for row in rows
            if {release, wheel} <= {cell.paddle for cell in row.current if cell.outcome.fails}
        }
        yield WheelEffect(wheel, release, scripts, noun, faults.get(wheel), failing)


def _only_collects(row: Row) -> bool:
    """Whether it is a file of tests, which has nothing to add to their own rows."""
    return all(cell.is_collector and cell.outcome is Outcome.PASS for cell in row.cells.values())


def _effect(
    row: Row, controls: Sequence[Cell], release: str, wheel: str, failures: FailureComparer
) -> Effect:
    own = [cell for cell in row.current if cell.paddle == wheel and cell.has_result]
    pairs = [_pair(cell, release, row.current, controls) for cell in own]
    if all(cell.outcome is Outcome.NOT_RUN for cell in own):  # a test that is skipped
        skips = (pair and pair[0].outcome is Outcome.NOT_RUN for pair in pairs)
        return "same" if own and all(skips) else "unknown"
    found: set[Effect] = {_of_pair(pair, row, failures) if pair else "unknown" for pair in pairs}
    if found == {"same"} and any(_warns_anew(pair, failures.folder) for pair in pairs if pair):
        return "changes"
    effect: Effect = next(each for each in get_args(Effect) if each in found)
    if row.reproduction and (row.script.pasted or row.script.reported):
        return _of_bug(row.reproduction, effect, release, wheel) if all(pairs) else "unknown"
    return effect


def _pair(
    cell: Cell, release: str, cells: Sequence[Cell], controls: Sequence[Cell]
) -> _Pair | None:
    """A cell of the wheel with one of the release. Control runs even out Python and NumPy."""
    on_release = [c for c in (*cells, *controls) if c.paddle == release and c.has_result]
    stand_ins = [c for c in controls if c.has_result and c.column.place == cell.column.place]
    for own in (cell, *(each for each in stand_ins if each.outcome is cell.outcome)):
        for other in on_release:
            if other.column.without(PADDLE) == own.column.without(PADDLE):
                return other, own
    # With nothing to explain, no control runs are made.
    alike = (c for c in on_release if c.column.replacing(PADDLE, cell.paddle) == cell.column)
    return next(((other, cell) for other in alike if other.outcome is cell.outcome), None)


def _of_pair(pair: _Pair, row: Row, failures: FailureComparer) -> Effect:
    before, after = pair
    if any(cell.flaky or cell.outcome is Outcome.NOT_RUN for cell in pair):
        return "unknown"
    passing = [cell for cell in pair if cell.outcome is Outcome.PASS]
    if not passing:
        bug = row.reproduction if row.script.pasted or row.script.reported else None
        shows_bug = bool(bug and all(bug.releases.get(cell.paddle) == "present" for cell in pair))
        return failures.likeness(pair, row.script.tolerance, shows_bug)
    if len(passing) == 2:
        return _of_passes(pair, row)
    if obstacle_to_blame(passing, [after if passing[0] is before else before]):
        return "unknown"
    return "breaks" if passing[0] is before else "fixes"


def _of_passes(pair: _Pair, row: Row) -> Effect:
    finding, ids = row.finding, [cell.column.id for cell in pair]
    letters = {row.letters.get(each) for each in ids}
    is_slower = finding.verdict is Verdict.SLOWER and finding.after == pair[1].paddle
    if is_slower or (len(letters) > 1 and None not in letters):
        return "changes"
    outputs = {cell.same_as or cell.printed for cell in pair}
    is_in_doubt = finding.not_compared or any(cell.unchecked for cell in pair)
    has_moved = (finding.drifts and not finding.same_output) or finding.slowdown
    return "unknown" if len(outputs) > 1 or is_in_doubt or has_moved else "same"


def _warns_anew(pair: _Pair, folder: ResultFolder) -> bool:
    before, after = map(folder.read_printouts, pair)
    if not (before and after):
        return False
    new, gone = new_warnings(before[0], after[0]), new_warnings(after[0], before[0])
    return not set(map(mask_volatile, new)) <= set(map(mask_volatile, gone))


def _of_bug(bug: Reproduction, of_runs: Effect, release: str, wheel: str) -> Effect:
    """A reported bug may show without a failure, and a run without it may still not be right."""
    before, after = (bug.releases.get(each, "unknown") for each in (release, wheel))
    if before == after or "unknown" in (before, after):
        return "unknown" if of_runs == "fixes" else of_runs
    if bug.is_flaky or bug.also_differ:
        return "unknown"
    without = wheel if after == "absent" else release
    if any(each.only_differs for each in bug.details if each.release == without):
        return "breaks" if of_runs == "breaks" else "changes"
    return "fixes" if after == "absent" else "breaks"
