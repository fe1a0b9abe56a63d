"""The commands that plan, build and run scripts."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from paddle_matrix.cli.arguments import (
    FOLDER,
    PATH,
    PassingCommand,
    ReplyingCommand,
    as_options,
    options,
)
from paddle_matrix.cli.console import say, say_json, say_wrapped
from paddle_matrix.cli.help import Command
from paddle_matrix.errors import ExitStatus, Obstacle
from paddle_matrix.grouping import grouped
from paddle_matrix.progress import Monitor
from paddle_matrix.text import counted, listed

if TYPE_CHECKING:
    from paddle_matrix.commands.build import Built
    from paddle_matrix.commands.plan import Listing, PlanCost
    from paddle_matrix.config.projects import Invocation

Paths = tuple[Path, ...]
_MAX_JOBS = 256
_HEADINGS = ("Environment", "Paddle", "CUDA", "cuDNN", "Image, or what is missing")


class _RunCommand(ReplyingCommand, PassingCommand):
    pass


@click.command(cls=_RunCommand)
@click.argument("paths", nargs=-1, type=PATH)
@options(
    "name", "project", "axes", "select", "host", "runs", "failed", "update_expectations", "lang"
)
@options("strict", "strict_axes", "tolerate")
@click.pass_obj
def run(
    monitor: Monitor,
    /,
    paths: Paths,
    name: str | None,
    passed: dict[str, Any],
    strict: bool,
    tolerate: tuple[Obstacle, ...],
    **given: Any,
) -> int:
    """Run scripts in many environments, and say where they fail.

    An environment is a Paddle release with a device, a Python, packages and variables. PATHS are
    scripts, notebooks, folders of scripts or bug reports. After `--` come a script's arguments, or
    with no path a command, which runs in a copy of this folder. With neither, all that matrix.yaml
    names runs. The results, report.md and the logs go to --out.

    \b
    Examples:
      paddle-matrix run bug.py --paddle 2.6,3.3 --device cpu
      paddle-matrix run bug.py --with 'numpy==2.3.*' --with 'numpy==2.4.*'
      paddle-matrix run bug.py --python 3.10,3.12 --env FLAGS_check_nan_inf=1
      paddle-matrix run bug.py --paddle 2.6.2 --cuda 11.8 --cudnn 8.6,9.1
      paddle-matrix run --paddle 2.4,3.3 --data data -- python -m shop.train
      paddle-matrix run issue.md --lang zh
      paddle-matrix run -k batch-norm --repeat 5 --format html
    """
    from paddle_matrix.cli.summaries import finish, show_run
    from paddle_matrix.commands import run as command

    finished = command.run(paths, as_options(given), monitor, name=name, **passed)
    show_run(finished, given["out"], monitor)
    return finish(finished.cells, strict or given["strict_axes"], tolerate, finished.unused)


@click.command(cls=PassingCommand)
@click.argument("paths", nargs=-1, type=PATH)
@options("name", "project", "axes", "select", "storage", "as_json")
@click.option(
    "--out",
    "reserve",
    type=FOLDER,
    metavar="DIR",
    help="Store every planned run there as not run, so that a later merge shows what is missing.",
)
@click.pass_obj
def plan(
    monitor: Monitor, /, paths: Paths, as_json: bool, reserve: Path | None, **given: Any
) -> None:
    """List what `run` would do, and how much disk that takes.

    Runs nothing, and works without Docker.

    \b
    Examples:
      paddle-matrix plan --paddle '>=1.7,<2'
      paddle-matrix plan --json --out parts/plan
    """
    from paddle_matrix.commands import plan as command

    asked = _invocation(given)
    planned = command.plan(paths, as_options(given), monitor, asked)
    cost = command.cost_of(planned)
    if reserve:
        planned.reserve(reserve)
    if as_json:
        if len(planned.environments) > _MAX_JOBS:
            monitor.note(f"GitHub runs at most {_MAX_JOBS} jobs of one matrix. Vary fewer things.")
        say_json(planned.as_json() | {"cost": cost and cost.as_json()})
    else:
        _show_plan(planned, cost)


def _invocation(given: dict[str, Any]) -> "Invocation":
    from paddle_matrix.config.projects import Invocation

    return Invocation.of(given.pop("name"), **given.pop("passed"))


def _show_plan(planned: "Listing", cost: "PlanCost | None") -> None:
    from paddle_matrix.commands.plan import describe_unbuilt

    names = [planned.labels.name(environment.column) for environment in planned.environments]
    counts, width = Counter(cell.environment for cell in planned.cells), max([16, *map(len, names)])
    for name, environment in zip(names, planned.environments, strict=True):
        say(f"{name:<{width}}  {environment.build!s:<32}  {counted(counts[environment], 'script')}")
        if environment.obstacle:
            say(f"  will not run: {environment.obstacle}", "yellow")
        elif unknown := describe_unbuilt(environment.packages):
            say(f"  {unknown}", "yellow")
    if planned.labels.shared:
        say(f"All with {listed(planned.labels.shared)}.")
    for cell, prospect in planned.prospects.items():
        name = planned.labels.name(cell.environment.column)
        if prospect.obstacle and not cell.environment.obstacle:
            say(f"{cell.script.name} will not run on {name}: {prospect.obstacle}", "yellow")
        elif unknown := prospect.describe_unknown():
            say(f"{cell.script.name} on {name} {unknown}", "yellow")
    scripts = dict.fromkeys(str(cell.script.name) for cell in planned.cells)
    say(f"\n{counted(len(planned.cells), 'run')} in all, of {counted(len(scripts), 'script')}:")
    for name in scripts:
        say(f"  {name}")
    if cost:
        say("\n".join(["", *cost.sentences()]))


@click.command(cls=PassingCommand)
@click.argument("paths", nargs=-1, type=PATH)
@options("name", "project", "axes", "select", "storage", "strict")
@click.pass_obj
def build(monitor: Monitor, /, paths: Paths, strict: bool, **given: Any) -> int:
    """Build the images that `run` would use, and check them.

    Needs no GPU, and runs no script. In each image it imports Paddle, and loads CUDA and cuDNN.

    \b
    Examples:
      paddle-matrix build
      paddle-matrix build --paddle 1.7.2 --cudnn 7.6 --device gpu
    """
    from paddle_matrix.commands import build as command

    asked = _invocation(given)
    builds = command.build(paths, as_options(given), monitor, asked)
    _show_builds(builds, monitor)
    built = [each.problem is None for each in builds]
    return ExitStatus.OK if (all(built) if strict else any(built)) else ExitStatus.NOT_RUN


def _show_builds(builds: Sequence["Built"], monitor: Monitor) -> None:
    from tabulate import tabulate

    rows = [_row(built) for built in builds]
    table = tabulate(rows, _HEADINGS, "plain", disable_numparse=True, missingval="-")
    heading, *lines = table.splitlines()
    say(heading)
    for built, line in zip(builds, lines, strict=True):
        say(line, "yellow" if built.problem else None)
    for problem, own in grouped(builds, _problem_of).items():
        if problem:
            say()
            say_wrapped(f"{listed(built.name for built in own)}: {problem}", colour="yellow")
    seen = [built.seen for built in builds if built.seen and built.seen.cudnn]
    for cudnn, source in dict.fromkeys((each.cudnn, each.cudnn_source) for each in seen):
        monitor.note(f"cuDNN {cudnn} is from {source}.")
    if seen:
        monitor.note("CUDA and cuDNN were only loaded. Nothing was computed on a GPU.")


def _row(built: "Built") -> Sequence[str | None]:
    if seen := built.seen:
        return built.name, seen.paddle, seen.cuda, seen.cudnn, built.handle
    if built.handle:
        return built.name, None, None, None, f"fails its check: {built.handle}"
    missing = listed(built.missing_files) or "see below"
    return built.name, None, None, None, f"not built: {missing}"


def _problem_of(built: "Built") -> str | None:
    if built.problem:
        return str(built.problem)
    if not (built.seen and built.seen.problem):
        return None
    state = "was not checked" if built.seen.needs_driver else "does not work here"
    return f"Paddle {state}: {built.seen.problem.rstrip('.')}."


@click.command(cls=Command)
@click.argument("paths", nargs=-1, type=PATH)
@options("axes", "host", "memory")
@click.pass_obj
def shell(monitor: Monitor, /, paths: Paths, **given: Any) -> int:
    """Open a shell in one environment, with the script in it.

    \b
    Examples:
      paddle-matrix shell bug.py --paddle 1.7.2
      echo 'python bug.py' | paddle-matrix shell bug.py --paddle 3.3.1
    """
    from paddle_matrix.commands import shell as command

    return command.shell(paths, as_options(given), monitor)


COMMANDS = (run, plan, build, shell)
