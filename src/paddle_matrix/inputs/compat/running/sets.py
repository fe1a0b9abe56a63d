"""Gets the sets of files, by saving if need be, and the ways in which each is to be loaded."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from paddle_matrix.axes import Package
from paddle_matrix.errors import Unavailable
from paddle_matrix.execution.jobs import PLAIN
from paddle_matrix.inputs.compat.inside.loaders import PADDLE_LOAD
from paddle_matrix.inputs.compat.running.loads import EXPORT_LOADERS, Loads, Way
from paddle_matrix.inputs.compat.running.models import RECIPES, Model, Tensor, feed_for
from paddle_matrix.inputs.compat.running.saving import kept_files
from paddle_matrix.inputs.compat.running.steps import step_of
from paddle_matrix.inputs.compat.subject import FileSet
from paddle_matrix.planning.cells import PlannedCell, plan_cell
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.plan import make_plan
from paddle_matrix.report.descriptions import excerpt
from paddle_matrix.results.cell import Cell
from paddle_matrix.scripts.script import Script
from paddle_matrix.text import one_line
from paddle_matrix.vocabulary import Outcome


def plain_environments(
    script: Script, asked: Sequence[Environment], planner: ColumnPlanner
) -> dict[str, Environment]:
    """For each release of `asked`, where a script runs if no other axis is given.

    A package that no release brings along stays if it has one value, since the script needs it.
    """
    own = {file.package for environment in asked for file in environment.locked}
    single = {axis: values[0] for axis, values in planner.wanted.items() if len(values) == 1}
    added = {
        a: value for a, value in single.items() if isinstance(a, Package) and a.name not in own
    }
    is_on_cpu = "cpu" in script.header.devices
    options = replace(
        planner.options,
        cuda=None if is_on_cpu else planner.options.cuda,
        cudnn=None if is_on_cpu else planner.options.cudnn,
        paddle=",".join(dict.fromkeys(each.column.paddle for each in asked)),
        device="cpu" if is_on_cpu else "gpu",
        python=None,
        packages=tuple(axis.typed(value) for axis, value in added.items()),
        without=(),
        env=(),
        column=None,
    )
    matrix = planner.project.matrix.revised(python=None, packages={}, env={}, exclude=())
    project = replace(planner.project, matrix=matrix)
    plan = make_plan([script], project, options, planner.resolver, planner.machine)
    return {cell.environment.column.paddle: cell.environment for cell in reversed(plan.cells)}


def save_in(
    environments: Sequence[Environment], loads: Loads, is_trial: bool = False
) -> dict[Environment, FileSet | Unavailable]:
    """Run the script that saves, once in each environment."""
    subject = loads.subject
    assert subject.save
    step = step_of(subject.save, subject, "save", None, hands_back=True)
    cells = (plan_cell(step, environment, loads.resolver) for environment in environments)
    written = files_written([replace(cell, is_control=is_trial) for cell in cells], loads, "Saving")
    return {planned.environment: files for planned, files in written.items()}


def files_written(
    cells: Sequence[PlannedCell], loads: Loads, label: str
) -> dict[PlannedCell, FileSet | Unavailable]:
    """Run each cell once. Its script `hands_back` its files."""
    executor = loads.executor
    for planned in cells:
        executor.ledger.expect(planned)
    executor.run_again(dict.fromkeys(cells, 0), label, PLAIN)

    def files_of(planned: PlannedCell) -> FileSet | Unavailable:
        cell = executor.ledger.cell(planned)
        evidence = loads.folder.read_evidence(cell)
        if cell.outcome is Outcome.PASS and evidence and evidence.handed_back:
            return kept_files(evidence.handed_back, planned.environment, executor.host().cache)
        return _why_nothing_is_saved(cell)

    return {planned: files_of(planned) for planned in cells}


def _why_nothing_is_saved(cell: Cell) -> Unavailable:
    if cell.outcome is Outcome.NOT_RUN:
        why = cell.reason
    elif cell.outcome is Outcome.PASS:
        why = (
            "It passes, but leaves no new file. Have it save to a folder that stays, also if an "
            "earlier run has left files there."
        )
    else:
        why = f"It ends in {cell.outcome}: {one_line('; '.join(excerpt([cell])), 400)}"
        why += f" Paddle is not the cause: {cell.foreign}." if cell.foreign else ""
    problem = Unavailable(f"Nothing was saved on {cell.paddle}. {why}")
    problem.obstacle = cell.obstacle
    return problem


def own_ways(
    files: FileSet, models: Sequence[Model], arrays: Sequence[Tensor], inputs: str | None
) -> Iterator[Way]:
    """Each of our loaders, for each of these models that is whole."""
    for model in (each for each in models if not each.flaw):
        if model.kind == "checkpoint":
            yield Way(files, PADDLE_LOAD, model)
        else:
            feed = feed_for(model, arrays, inputs, RECIPES[0])
            yield from (Way(files, loader, model, feed) for loader in EXPORT_LOADERS)
