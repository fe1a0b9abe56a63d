"""`bisect`: the release, or the version of a package, in which a script's behaviour changed."""

import math
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from paddle_matrix.axes import PADDLE, PYTHON, Axis, Package
from paddle_matrix.catalog.selection import changes_url
from paddle_matrix.config.options import Options
from paddle_matrix.config.projects import Invocation
from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.confirmation.confirm import finding_so_far
from paddle_matrix.errors import InputError, Interrupted, Unavailable
from paddle_matrix.execution.executor import Executor
from paddle_matrix.inputs.commands.command_rules import omission_in
from paddle_matrix.inputs.suites.suite_choice import for_one_test, locate_test, suite_settings
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.disk.space import Cost
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.finding import Finding
from paddle_matrix.session.publishing import command_to_repeat
from paddle_matrix.session.request import Request, read_request
from paddle_matrix.session.session import Session, prepare_output
from paddle_matrix.text import counted, listed
from paddle_matrix.tools.bisect.halving import SearchLine, search, status_of
from paddle_matrix.tools.bisect.search_space import (
    choose_axis,
    line_of_cells,
    line_of_versions,
    pythons_between,
)
from paddle_matrix.vocabulary import Verdict, is_wheel

_SAME_EVERYWHERE = (Verdict.PASSES, Verdict.FAILS_EVERYWHERE, Verdict.API_CHANGE)
_NOTHING_FAILS = (Verdict.PASSES, Verdict.API_CHANGE, Verdict.CHANGED, Verdict.SLOWER)


@dataclass(frozen=True)
class Bisection:
    """What `bisect` found."""

    finding: Finding
    cells: list[Cell]  # those tried, in their order along the axis
    changes: str | None  # a link to the commits between two releases of Paddle
    command: str  # runs both sides again, or all that was tried if there is no boundary
    axis: str = PADDLE.name  # what was searched
    wheels: Mapping[str, str] = field(default_factory=dict)  # the path or URL behind each name


def bisect(
    path: Path | str | None = None,
    options: Options | None = None,
    monitor: Monitor | None = None,
    match: str | None = None,
    along: str | None = None,
    *,
    project: Path | None = None,
    args: Sequence[str] = (),
    name: str | None = None,
    extras: Sequence[str] = (),
    groups: Sequence[str] = (),
    requirements: Sequence[str] = (),
) -> Bisection:
    """Search `options.paddle`, by default every release, or on one release a package's versions.

    `match` follows one failure only. `along` names the axis where the options leave that open.
    The other arguments are those of `run`, or of `test` if `path` is a test's id.
    """
    options, monitor = options or Options(), monitor or Monitor()
    prepare_output(options.out, monitor, [path] if path else [])
    options = replace(options, paddle=options.paddle or "all", device=options.device or "cpu")
    if len(options.devices) > 1:
        raise InputError("bisect searches on one device. Give `--device cpu` or `--device gpu`.")
    lists = {"args": args, "extras": extras, "groups": groups, "requirements": requirements}
    request = _read(path, project, name, lists, options, monitor)
    session = Session(request, monitor)
    request = session.request
    match = request.resolver.secrets.mask(match)  # as the failures will be
    (script,), axis = request.scripts, choose_axis(request.planner, along)
    if axis == PYTHON:
        pythons = options.python or request.project.matrix.python
        options = replace(request.options, python=pythons_between(request.planner, pythons))
        request = session.request = replace(request, options=options)
    if isinstance(axis, Package):
        line = line_of_versions(axis, script, request.planner, monitor)
    else:
        line = line_of_cells(axis, session.plan().cells)

    def counts(cell: Cell) -> bool:
        """False for a cell whose failure is not the one that `match` asks for."""
        other_failure = cell.outcome.fails and status_of(cell, match, axis) == "unknown"
        return match is None or not other_failure

    with session:
        executor = session.executor
        built = set() if isinstance(axis, Package) else _announce_cost(executor, line)
        with suppress(Interrupted):
            search(executor, axis, line, match, built)
        session.confirm(counts)
        finding = finding_so_far(executor, script, counts)

    cells = sorted(session.stored.cells, key=lambda cell: axis.sort_key(cell.column.value(axis)))
    if finding.verdict.is_pass and (omission := omission_in(cells)):
        summary = f"{omission} {finding.summary}"
        finding = finding.revised(verdict=Verdict.INCONCLUSIVE, summary=summary)
    skipped = [cell.column.value(axis) for cell in cells if not counts(cell)]
    finding = _with_caveats(finding, axis, list(line), len(cells), skipped)
    boundary = (finding.before, finding.after) if finding.axis == axis.name else ()
    sides = [cell for cell in cells if cell.column.value(axis) in boundary]
    return Bisection(
        finding,
        cells,
        _changes_across(finding) if axis == PADDLE and sides else None,
        command_to_repeat(request.describe_scripts()[0], sides or cells),
        axis.name,
        {b.release: b.given_as for b in request.resolver.catalog.builds if b.given_as},
    )


def _changes_across(finding: Finding) -> str | None:
    return changes_url(finding.before, finding.after) if finding.before and finding.after else None


def _read(
    path: Path | str | None,
    project: Path | None,
    name: str | None,
    lists: Mapping[str, Sequence[str]],
    options: Options,
    monitor: Monitor,
) -> Request:
    """The request for a test's id, or else for a script or a command."""
    if "::" in str(path) and not os.path.exists(str(path)):
        return _read_test(str(path), suite_settings(project, **lists), options, monitor)
    if project:
        raise InputError(
            "`--project` is for a test. Give an id such as tests/test_a.py::test_b, or start in "
            "the project's folder."
        )
    paths, asked = [Path(path)] if path else [], Invocation.of(name, **lists)
    return read_request(paths, options, monitor, asked=asked).for_one_script("bisect")


def _read_test(test: str, suite: SuiteSettings, options: Options, monitor: Monitor) -> Request:
    test, suite = locate_test(test, suite)
    request = read_request((), options, monitor, suite=suite)
    return replace(request, scripts=[for_one_test(request.scripts, test)])


def _announce_cost(executor: Executor, line: SearchLine) -> set[str]:
    """Say what the search may have to build, and give the values that are already built.

    Raises `Unavailable` if the builds would not fit on the disk.
    """
    try:
        host = executor.host()
    except Unavailable:  # each cell will say so
        return set()
    cells = {value: plan() for value, plan in line.items()}
    costs = {
        value: host.space.cost([host.likely_layer(cell.environment)])
        for value, cell in cells.items()
        if not cell.obstacle
    }
    unbuilt = [cost for cost in costs.values() if cost.store]
    if steps := min(len(unbuilt), math.ceil(math.log2(len(line))) + 2):
        cost = Cost(
            download=sum(cost.download for cost in unbuilt) * steps // len(unbuilt),
            store=sum(cost.store for cost in unbuilt) * steps // len(unbuilt),
        )
        host.monitor.note(
            f"Of {len(line)} environments, about {steps} may have to be built: {cost}."
        )
        host.space.require(cost)
    return {value for value, cost in costs.items() if not cost.store}


def _with_caveats(
    finding: Finding, axis: Axis, line: list[str], tried: int, skipped: list[str]
) -> Finding:
    """Add notes to the finding about the versions that the search skipped or did not try."""
    notes, summary, untried = list(finding.notes), finding.summary, len(line) - tried
    noun = "version" if axis != PADDLE else "build" if any(map(is_wheel, line)) else "release"
    if skipped:
        values = listed(skipped)
        notes.append(f"Skipped {values}: the failure there does not fit `--match`.")
    if skipped and finding.verdict in _NOTHING_FAILS:
        summary = f"No {noun} that ran has a failure that fits `--match`. Check that text."
        finding = finding.revised(verdict=Verdict.INCONCLUSIVE)
    elif untried and finding.verdict in _SAME_EVERYWHERE:
        summary += " The ends have one outcome, but a change between them is not ruled out."
        flag = axis.options[0].flag
        notes.append(
            f"Start `{flag}` at a {noun} that behaves differently, or try every {noun} with `run`."
        )
    elif untried and finding.before:
        notes.append(f"{counted(untried, noun)} did not run, so other changes are not ruled out.")
    if axis.is_software and finding.before in line and finding.after in line:
        between = line[line.index(finding.before) + 1 : line.index(finding.after)]
        notes += [f"The change may lie in {listed(between, 'or')} too."] if between else []
    return finding.revised(notes=tuple(notes), summary=summary)
