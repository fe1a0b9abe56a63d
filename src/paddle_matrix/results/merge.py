"""Merges sets of results, and the runs of one cell. Where two conflict, a note says which stays."""

import datetime
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from paddle_matrix.axes import Column
from paddle_matrix.axes.selectors import ordered
from paddle_matrix.grouping import grouped
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.comparability import ran_alike
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import EnvironmentInfo, Results, ScriptInfo
from paddle_matrix.scripts.notebook_cells import describe_line
from paddle_matrix.text import counted, one_line
from paddle_matrix.vocabulary import Outcome, ScriptName

NEVER = datetime.datetime.min.replace(tzinfo=datetime.UTC)  # when a cell without a time finished
_MAX_NOTES = 20
_MAX_OTHER_FAILURES = 3
# The fields that further runs fill in.
_CONFIRMATION_FIELDS = {"runs", "other_failures", "order_dependent"}

Key = tuple[ScriptName, Column]
SuitePlace = tuple[str, Column]  # a suite in an environment


@dataclass(frozen=True)
class ResultSet:
    """Results, and the folder that holds their logs."""

    folder: ResultFolder
    results: Results
    just_made: bool = False  # then it is the newest, whatever other machines' clocks have said


SourcedCell = tuple[Cell, ResultSet]


def merge(stored: ResultSet, incoming: Sequence[ResultSet]) -> Results:
    """`incoming` on top of what is `stored`, with the logs adopted by the stored folder.

    A result replaces a stored one that is not newer. A cell that did not run replaces only a
    result of an earlier version of the script.
    Incoming results that disagree are runs of equal standing, which may make their cell flaky.
    """
    notes: list[str] = []
    scripts = _scripts(stored, incoming)
    stored, *incoming = _without_former_tests([stored, *incoming])
    sources = [source.results for source in (stored, *incoming)]
    joined = _without_since_resolved(_joined(stored, incoming, scripts, notes))
    cells = [
        stored.folder.adopt(_with_staleness(cell, scripts.get(cell.described_as)), source.folder)
        for cell, source in _without_replaced(joined, sources)
    ]
    controls = _merged_controls(stored, incoming, cells)
    if len(notes) > _MAX_NOTES:
        notes[_MAX_NOTES:] = [f"And {counted(len(notes) - _MAX_NOTES, 'more conflict')}."]
    inherited = [note for source in incoming or [stored] for note in source.results.notes]
    unused = {c.column for results in sources for c in results.cells} - {c.column for c in cells}
    controlled = {cell.column for cell in controls}
    return Results(
        cells=_in_order(cells),
        scripts=tuple(sorted(scripts.values(), key=lambda script: script.name.order)),
        environments=_environments(
            e for results in sources for e in results.environments if e.column not in unused
        ),
        controls=_in_order(controls),
        control_environments=_environments(
            e for results in sources for e in results.control_environments if e.column in controlled
        ),
        backlog=tuple({i.scenario: i for results in sources for i in results.backlog}.values()),
        notes=tuple(dict.fromkeys([*inherited, *notes])),
        releases=tuple(ordered(each for results in sources for each in results.releases)),
    )


def with_staleness(results: Results, is_outdated: Callable[[Cell], bool]) -> Results:
    """`results` after a change to the digests of its scripts, or to what else some cells used."""
    scripts = {script.name: script for script in results.scripts}
    cells = tuple(
        cell.revised(stale=True)
        if is_outdated(cell)
        else _with_staleness(cell, scripts.get(cell.described_as))
        for cell in results.cells
    )
    fresh = {(cell.name, cell.script_digest) for cell in cells if not cell.stale}
    controls = tuple(c for c in results.controls if (c.name, c.script_digest) in fresh)
    return results.revised(cells=cells, controls=controls)


def without_scripts(results: Results, names: Collection[ScriptName]) -> Results:
    """`results` less these scripts, and the environments that only they ran in."""
    if not names:
        return results
    cells = tuple(cell for cell in results.cells if cell.described_as not in names)
    columns = {cell.column for cell in cells}
    return results.revised(
        cells=cells,
        scripts=tuple(script for script in results.scripts if script.name not in names),
        environments=tuple(e for e in results.environments if e.column in columns),
    )


def joined_runs(runs: Sequence[Cell]) -> Cell:
    """The first run that failed, since that has the evidence, with the outcomes of all.

    A failure that may be Paddle's outranks one that is not.
    """
    shown = min(runs, key=lambda run: (not run.outcome.fails, bool(run.foreign)))
    others = [other for run in runs for other in run.other_failures]
    others += (
        _describe_run(run)
        for run in runs
        if run.failure and _kind_of_failure(run) != _kind_of_failure(shown)
    )
    return shown.revised(
        runs=tuple(outcome for run in runs for outcome in run.runs or [run.outcome]),
        other_failures=tuple(dict.fromkeys(others))[:_MAX_OTHER_FAILURES],
        cached=all(run.cached for run in runs),
    )


def _kind_of_failure(run: Cell) -> tuple[object, ...]:
    """How a run failed, without its message, which may quote values that vary."""
    failure = run.failure
    return run.outcome, failure and (failure.exception, failure.location, failure.script_line)


def _describe_run(run: Cell) -> str:
    """`error at line 7 (ValueError: Shape mismatch)`."""
    assert run.failure
    line = run.failure.script_line
    where = f" at {describe_line(line, run.failure.script_cell)}" if line else ""
    said = ": ".join(filter(None, [run.failure.exception, one_line(run.failure.message, 150)]))
    return f"{run.outcome}{where} ({said})" if said else f"{run.outcome}{where}"


def _without_former_tests(sets: Sequence[ResultSet]) -> list[ResultSet]:
    """`sets`, less the tests that the latest run of their suite in an environment no longer has."""
    tests = [_tests_in(each.results) for each in sets]
    latest: dict[SuitePlace, tuple[tuple[bool, datetime.datetime], set[str]]] = {}
    for source, by_place in zip(sets, tests, strict=True):
        for place, cells in by_place.items():
            age = source.just_made, max(cell.finished or NEVER for cell in cells)
            if place not in latest or age >= latest[place][0]:
                latest[place] = age, {cell.variant for cell in cells}

    def exists(cell: Cell) -> bool:
        found = latest.get((cell.scenario, cell.column)) if _is_test(cell) else None
        return not found or cell.variant in found[1]

    def pruned(source: ResultSet) -> ResultSet:
        cells = tuple(filter(exists, source.results.cells))
        return replace(source, results=source.results.revised(cells=cells))

    return [pruned(source) if own else source for source, own in zip(sets, tests, strict=True)]


def _tests_in(results: Results) -> dict[SuitePlace, list[Cell]]:
    """The cells of tests, from runs of whole suites. One that was not reached has a cell too."""
    whole = {s.scenario for s in results.scripts if s.suite and not s.suite.is_for_one_test}
    tests = (cell for cell in results.cells if cell.scenario in whole and _is_test(cell))
    return grouped(tests, lambda cell: (cell.scenario, cell.column))


def _is_test(cell: Cell) -> bool:
    return bool(cell.test) and not cell.is_collector


def _joined(
    stored: ResultSet,
    incoming: Sequence[ResultSet],
    scripts: Mapping[ScriptName, ScriptInfo],
    notes: list[str],
) -> list[SourcedCell]:
    """For each script and column, the cell that counts."""
    placed = _one_cell_per_key([stored], notes)
    for key, (cell, source) in _one_cell_per_key(incoming, notes).items():
        held = placed[key][0] if key in placed and placed[key][0].has_result else None
        if held is None:
            placed[key] = cell, source
        elif not cell.has_result:
            is_stale = _is_stale(held, scripts.get(held.described_as))
            placed[key] = (cell, source) if is_stale else (held.revised(cached=True), stored)
        elif _is_older(cell, held) and not source.just_made:
            if cell.outcome != held.outcome:
                notes.append(
                    f"{source.folder.file} has {cell.outcome} for {cell.name} at {cell.column}, "
                    f"but the stored {held.outcome} is newer, and stays."
                )
        elif _adds_nothing_to(cell, held):
            placed[key] = held.revised(cached=cell.cached, finished=cell.finished), stored
        else:
            placed[key] = _with_earlier_runs(cell, held), source
    return list(placed.values())


def _adds_nothing_to(cell: Cell, held: Cell) -> bool:
    """Whether `cell` only repeats the stored pass `held`, which has more runs or has timings."""
    is_same = cell.printed and cell.printed == held.printed and ran_alike(held, cell)
    knows_more = len(held.runs) > len(cell.runs) or (held.timings and cell.cached)
    knows_more = knows_more or held.experiments > cell.experiments
    passed = {*held.runs, *cell.runs} == {Outcome.PASS}
    return bool(is_same and knows_more and passed and not (cell.timings or cell.pair))


def _with_earlier_runs(cell: Cell, held: Cell) -> Cell:
    """`cell`, with the confirming runs of the stored cell `held` if the two ended alike."""
    if len(held.runs) <= len(cell.runs) or held.varies or cell.varies:
        return cell
    is_same = (held.outcome, held.failure) == (cell.outcome, cell.failure) and ran_alike(held, cell)
    confirmation = held.model_dump(include=_CONFIRMATION_FIELDS)
    return cell.revised(**confirmation) if is_same else cell


def _without_since_resolved(placed: list[SourcedCell]) -> list[SourcedCell]:
    """Drop cells whose packages could not be resolved once, where a later run resolved them.

    Such a column is named by its request, such as `numpy 2.4.*`, so no result would replace it.
    """
    columns = {cell.column for cell, _ in placed}
    resolutions = {
        request: [column for column in columns if column.resolves(request)]
        for request in columns
        if request.is_unresolved
    }
    if not resolutions:
        return placed
    ran = {(cell.name, cell.column) for cell, _ in placed if cell.has_result}
    return [
        (cell, source)
        for cell, source in placed
        if cell.has_result
        or not any((cell.name, other) in ran for other in resolutions.get(cell.column, ()))
    ]


def _without_replaced(placed: list[SourcedCell], sources: Sequence[Results]) -> list[SourcedCell]:
    """Drop cells that did not run in a column whose place another build has taken."""
    replaced = {e.column: e.instead_of for r in sources for e in r.environments if e.instead_of}
    taken = {(cell.name, replaced[cell.column]) for cell, _ in placed if cell.column in replaced}
    return [
        (c, source) for c, source in placed if c.has_result or (c.name, c.column.id) not in taken
    ]


def _merged_controls(
    stored: ResultSet, incoming: Sequence[ResultSet], cells: Sequence[Cell]
) -> list[Cell]:
    """The control runs that can still be compared with a cell of their script and release."""

    def only_controls(source: ResultSet) -> ResultSet:
        return replace(source, results=Results(cells=source.results.controls))

    joined = _joined(only_controls(stored), list(map(only_controls, incoming)), {}, [])
    current = [cell for cell in cells if cell.has_result and not cell.stale] if joined else []
    taken = {(cell.name, cell.column) for cell in current}
    by_release = grouped(current, lambda cell: (cell.name, cell.paddle))
    return [
        stored.folder.adopt(control, source.folder)
        for control, source in joined
        if (control.name, control.column) not in taken
        and any(ran_alike(control, c) for c in by_release.get((control.name, control.paddle), ()))
    ]


def _in_order(cells: Iterable[Cell]) -> tuple[Cell, ...]:
    return tuple(sorted(cells, key=lambda cell: (cell.name.order, cell.column.order)))


def _is_older(cell: Cell, other: Cell) -> bool:
    return bool(cell.finished and other.finished and cell.finished < other.finished)


def _one_cell_per_key(sources: Sequence[ResultSet], notes: list[str]) -> dict[Key, SourcedCell]:
    placed: dict[Key, SourcedCell] = {}
    for source in sources:
        for cell in source.results.cells:
            key, own = (cell.name, cell.column), (cell, source)
            placed[key] = _resolve_conflict(placed[key], own, notes) if key in placed else own
    return placed


def _resolve_conflict(first: SourcedCell, second: SourcedCell, notes: list[str]) -> SourcedCell:
    """Choose between two results of one cell. If they ran alike and disagree, both count."""
    loser, winner = sorted((first, second), key=lambda p: (p[0].has_result, p[0].finished or NEVER))
    (old, old_source), (new, new_source) = loser, winner
    if not old.has_result or (old.outcome, old.script_digest) == (new.outcome, new.script_digest):
        return winner if not old.varies or new.varies else loser
    files = f"{old_source.folder.file} and {new_source.folder.file}"
    conflict = f"{files} conflict on {new.name} at {new.column}"
    if not ran_alike(old, new):
        is_one_version = old.script_digest == new.script_digest
        what = "it with other settings" if is_one_version else "different versions of it"
        notes.append(f"{conflict}: they ran {what}. The later one is shown.")
        return winner
    both = joined_runs([new, old]).revised(finished=new.finished)
    consequence = "It counts as flaky." if both.flaky else "Both count as runs."
    notes.append(f"{conflict}: {old.outcome} against {new.outcome}. {consequence}")
    return both, new_source if both.outcome is new.outcome else old_source


def _scripts(stored: ResultSet, incoming: Sequence[ResultSet]) -> dict[ScriptName, ScriptInfo]:
    """Each script as it was described by the source that ran it last."""
    described = []
    for source in (stored, *incoming):
        latest: dict[ScriptName, datetime.datetime] = {}
        for cell in (each for each in source.results.cells if each.has_result):
            name = cell.described_as
            latest[name] = max(latest.get(name, NEVER), cell.finished or NEVER)
        described += [
            ((source.just_made, latest.get(script.name, NEVER)), script)
            for script in source.results.scripts
        ]
    return {script.name: script for _, script in sorted(described, key=lambda pair: pair[0])}


def _is_stale(cell: Cell, script: ScriptInfo | None) -> bool:
    digests = (script and script.digest, cell.script_digest)
    return cell.has_result and all(digests) and digests[0] != digests[1]


def _with_staleness(cell: Cell, script: ScriptInfo | None) -> Cell:
    stale = _is_stale(cell, script)
    return cell if stale == cell.stale else cell.revised(stale=stale)


def _environments(every: Iterable[EnvironmentInfo]) -> tuple[EnvironmentInfo, ...]:
    """The last description of each column, and one with a self-check if there is any."""
    checked_last = sorted(every, key=lambda environment: environment.self_check is not None)
    by_column = {environment.column: environment for environment in checked_last}
    return tuple(by_column[column] for column in sorted(by_column, key=lambda c: c.order))
