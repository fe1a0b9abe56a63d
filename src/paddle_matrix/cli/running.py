"""The commands that plan, build and run scripts."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from paddle_matrix.cli.arguments import (
    AXES,
    FOLDER,
    HOST,
    PATH,
    RUNNING,
    STORAGE,
    SUITE,
    SUITE_LISTS,
    PytestCommand,
    options,
    seconds,
)
from paddle_matrix.cli.console import say_json
from paddle_matrix.cli.help import Command
from paddle_matrix.cli.replying import ReplyingCommand
from paddle_matrix.errors import ExitStatus, Interrupted, Obstacle
from paddle_matrix.progress import Monitor

if TYPE_CHECKING:
    from paddle_matrix.config.options import Options

Paths = tuple[Path, ...]
_MAX_JOBS = 256


def as_options(given: dict[str, Any]) -> "Options":
    from paddle_matrix.config.options import Options

    given["lang"] = given.get("lang") or "auto"
    return Options(**given)


@click.command(cls=ReplyingCommand)
@click.argument("paths", nargs=-1, type=PATH)
@options(*AXES, "select", *HOST, *RUNNING, "failed", "update_expectations", "lang")
@options("strict", "strict_axes", "tolerate")
@click.pass_obj
def run(
    monitor: Monitor, /, paths: Paths, strict: bool, tolerate: tuple[Obstacle, ...], **given: Any
) -> int:
    """Run scripts in many environments, and say where they fail.

    An environment is a Paddle release with a device, a Python, packages and variables. PATHS are
    scripts, folders of scripts or bug reports. With none, all that matrix.yaml names runs. The
    results, report.md and the logs go to --out.

    \b
    Examples:
      paddle-matrix run bug.py --paddle 2.6,3.3 --device cpu
      paddle-matrix run bug.py --with 'numpy==2.3.*' --with 'numpy==2.4.*'
      paddle-matrix run bug.py --python 3.10,3.12 --env FLAGS_check_nan_inf=1
      paddle-matrix run bug.py --paddle 2.6.2 --cuda 11.8 --cudnn 8.6,9.1
      paddle-matrix run issue.md --lang zh
      paddle-matrix run -k batch-norm --repeat 5 --format html
    """
    from paddle_matrix.cli.statuses import finish
    from paddle_matrix.cli.summaries import show_run
    from paddle_matrix.commands import run as command

    finished = command.run(paths, as_options(given), monitor)
    show_run(finished, given["out"], monitor)
    return finish(finished.cells, strict or given["strict_axes"], tolerate, finished.unused)


@click.command(cls=PytestCommand)
@click.argument("script")
@click.option(
    "--match", metavar="TEXT", help="Follow only a failure that holds this text or pattern."
)
@click.option("--along", metavar="NAME", help="What to search: paddle, python or a package.")
@click.option("--project", type=PATH, help="The project of a test that is given by its id.")
@options(*SUITE, *AXES, "select", *HOST, *RUNNING, "strict", "as_json")
@click.pass_obj
def bisect(
    monitor: Monitor,
    /,
    script: str,
    project: Path | None,
    match: str | None,
    along: str | None,
    strict: bool,
    as_json: bool,
    **given: Any,
) -> int:
    """Find the release in which a script or a test changed.

    Searches every release on the CPU, unless --paddle or --device say otherwise. Given one
    release, it searches the versions of a package.

    \b
    Examples:
      paddle-matrix bisect bug.py --paddle '>=1.7,<2.6'
      paddle-matrix bisect bug.py --match batch_norm_op.cc --json
      paddle-matrix bisect bug.py --paddle 3.3.1 --with 'numpy>=2'
      paddle-matrix bisect tests/test_ops.py::test_round --paddle '>=2.6'
    """
    from paddle_matrix.cli.summaries import show_bisection
    from paddle_matrix.results.status import exit_status
    from paddle_matrix.tools.bisect import command

    lists = {name: given.pop(name) for name in SUITE_LISTS}
    found = command.bisect(
        script, as_options(given), monitor, match, along, project=project, **lists
    )
    if as_json:
        say_json(
            found.finding.model_dump(mode="json")
            | {"changes": found.changes, "command": found.command}
        )
    else:
        show_bisection(found)
    return exit_status(found.cells, strict)


@click.command(cls=Command)
@click.argument("script", type=PATH)
@options(*AXES, "select", *HOST, *(name for name in RUNNING if name != "no_controls"))
@options("as_json")
@click.pass_obj
def diff(monitor: Monitor, /, script: Path, as_json: bool, **given: Any) -> int:
    """Find the first value that differs between two environments.

    The options must ask for exactly two environments, such as two releases. They run on the CPU,
    unless --device says otherwise.

    \b
    Examples:
      paddle-matrix diff bug.py --paddle 2.6.2,3.3.1
      paddle-matrix diff bug.py --paddle 3.3.1 --python 3.10,3.12
      paddle-matrix diff bug.py --paddle 2.6.2 --device cpu,gpu --json
    """
    from paddle_matrix.cli.diffs import show_diff
    from paddle_matrix.results.status import exit_status
    from paddle_matrix.tools.diff import command

    found = command.diff(script, as_options(given), monitor)
    if as_json:
        say_json(found.diff.model_dump(mode="json"))
    else:
        show_diff(found.diff)
    return exit_status(found.cells, strict=True)  # with one side missing, nothing was compared


@click.command(cls=Command)
@click.argument("script", type=PATH)
@click.option(
    "--control",
    metavar="RELEASE",
    help="A release without the bug. The short script has to stay free of the bug there.  "
    "[default: for a failed assertion, one whose image is already built]",
)
@click.option(
    "--budget",
    type=seconds,
    default="10m",
    metavar="TIME",
    show_default=True,
    help="How long to search. The shortest script so far is then the result.",
)
@options(*AXES, "select", *HOST, *(n for n in RUNNING if n not in ("no_controls", "isolate")))
@options("as_json")
@click.pass_obj
def reduce(
    monitor: Monitor,
    /,
    script: Path,
    control: str | None,
    budget: float,
    as_json: bool,
    **given: Any,
) -> int:
    """Shorten a script to the few lines that fail in the same way.

    The script itself is never changed. A line with the comment `# keep` stays. Ctrl-C leaves the
    shortest script so far.

    \b
    Examples:
      paddle-matrix reduce train.py --paddle 1.7.2
      paddle-matrix reduce train.py --paddle 3.3.1 --control 2.6.2
      paddle-matrix reduce issue.md --paddle 3.3.1 --budget 2m --json
    """
    from paddle_matrix.cli.summaries import show_reduction
    from paddle_matrix.results.status import exit_status
    from paddle_matrix.tools.reduce import command

    try:
        found = command.reduce(script, as_options(given), monitor, control, budget)
    except Interrupted:
        monitor.note("Interrupted before the search began, so no script was written.")
        raise
    if as_json:
        say_json(found.model_dump(mode="json"))
    else:
        show_reduction(found)
    return ExitStatus.NOT_RUN if found.stopped_by == "environment" else exit_status(found.cells)


@click.command(cls=Command)
@click.argument("paths", nargs=-1, type=PATH)
@options(*AXES, "select", *STORAGE, "as_json")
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
    from paddle_matrix.cli.plans import show_plan
    from paddle_matrix.commands import plan as command
    from paddle_matrix.commands.plan import cost_of

    planned = command.plan(paths, as_options(given), monitor)
    cost = cost_of(planned)
    if reserve:
        planned.reserve(reserve)
    if as_json:
        if len(planned.environments) > _MAX_JOBS:
            monitor.note(f"GitHub runs at most {_MAX_JOBS} jobs of one matrix. Vary fewer things.")
        say_json(planned.as_json() | {"cost": cost and cost.as_json()})
        return
    show_plan(planned, cost)


@click.command(cls=Command)
@click.argument("paths", nargs=-1, type=PATH)
@options(*AXES, "select", *STORAGE, "strict")
@click.pass_obj
def build(monitor: Monitor, /, paths: Paths, strict: bool, **given: Any) -> int:
    """Build the images that `run` would use, and check them.

    Needs no GPU, and runs no script. In each image it imports Paddle, and loads CUDA and cuDNN.

    \b
    Examples:
      paddle-matrix build
      paddle-matrix build --paddle 1.7.2 --cudnn 7.6 --device gpu
    """
    from paddle_matrix.cli.built import show_builds
    from paddle_matrix.commands import build as command

    builds = command.build(paths, as_options(given), monitor)
    show_builds(builds, monitor)
    built = [each.problem is None for each in builds]
    return ExitStatus.OK if (all(built) if strict else any(built)) else ExitStatus.NOT_RUN


@click.command(cls=Command)
@click.argument("paths", nargs=-1, type=PATH)
@options(*AXES, *HOST, "memory")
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


COMMANDS = (run, bisect, diff, reduce, plan, build, shell)
