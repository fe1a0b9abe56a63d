"""The commands that plan, build and run cells."""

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
from paddle_matrix.cli.console import say, say_json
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


@click.command()
@click.argument("paths", nargs=-1, type=PATH)
@options(*AXES, "select", *HOST, *RUNNING, "failed", "update_expectations", "lang")
@options("strict", "tolerate")
@click.pass_obj
def run(
    monitor: Monitor, /, paths: Paths, strict: bool, tolerate: tuple[Obstacle, ...], **given: Any
) -> int:
    """Run scripts, scenario folders or bug reports.

    With no path, all that matrix.yaml names runs. Writes results.json, report.md and the logs.

    \b
    Examples:
      paddle-matrix run
      paddle-matrix run bug.py --paddle all --device cpu
      paddle-matrix run bug.py --paddle 3.3 --with 'numpy==2.3.*' --with 'numpy==2.4.*'
      paddle-matrix run bug.py --python 3.10,3.12 --env FLAGS_check_nan_inf=1
      paddle-matrix run bug.py --paddle 2.6.2 --cuda 11.8 --cudnn 8.6,9.1
      paddle-matrix run issue.md --lang zh
      paddle-matrix run -k batch-norm --repeat 5
    """
    from paddle_matrix.cli.summaries import show_run
    from paddle_matrix.commands import run as command
    from paddle_matrix.results.status import exit_status

    finished = command.run(paths, as_options(given), monitor)
    show_run(finished, given["out"], monitor)
    return exit_status(finished.cells, strict, tolerate)


@click.command(cls=PytestCommand)
@click.argument("script")
@click.option(
    "--match", metavar="TEXT", help="Follow only a failure that holds this text or pattern."
)
@click.option("--along", metavar="AXIS", help="What to search: paddle, python or a package.")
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
    """Find the release in which a script's or a test's behaviour changed.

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
    from paddle_matrix.commands import bisect as command
    from paddle_matrix.results.status import exit_status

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


@click.command()
@click.argument("script", type=PATH)
@options(*AXES, "select", *HOST, *(name for name in RUNNING if name != "no_controls"))
@options("as_json")
@click.pass_obj
def diff(monitor: Monitor, /, script: Path, as_json: bool, **given: Any) -> int:
    """Find the first expression whose value differs between two environments.

    The options must ask for exactly two. They run on the CPU, unless --device says otherwise.

    \b
    Examples:
      paddle-matrix diff bug.py --paddle 2.6.2,3.3.1
      paddle-matrix diff bug.py --paddle 3.3.1 --env FLAGS_use_mkldnn=0 --env FLAGS_use_mkldnn=1
      paddle-matrix diff bug.py --paddle 2.6.2 --device cpu,gpu --json
    """
    from paddle_matrix.cli.diffs import show_diff
    from paddle_matrix.commands import diff as command
    from paddle_matrix.results.status import exit_status

    found = command.diff(script, as_options(given), monitor)
    if as_json:
        say_json(found.diff.model_dump(mode="json"))
    else:
        show_diff(found.diff)
    return exit_status(found.cells, strict=True)  # with one side missing, nothing was compared


@click.command()
@click.argument("script", type=PATH)
@click.option(
    "--control",
    metavar="RELEASE",
    help="A release on which it has to go on passing, or printing something else.  "
    "[default: a built one, where the failure alone proves little]",
)
@click.option(
    "--budget",
    type=seconds,
    default="10m",
    metavar="SECONDS",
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
    from paddle_matrix.commands import reduce as command
    from paddle_matrix.results.status import exit_status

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


@click.command()
@click.argument("paths", nargs=-1, type=PATH)
@options(*AXES, "select", *STORAGE, "as_json")
@click.option(
    "--out",
    "reserve",
    type=FOLDER,
    metavar="DIR",
    help="Store every cell there as not run, to merge later.",
)
@click.pass_obj
def plan(
    monitor: Monitor, /, paths: Paths, as_json: bool, reserve: Path | None, **given: Any
) -> None:
    """List the cells that a run would have, and the disk that they take. Needs no engine.

    \b
    Examples:
      paddle-matrix plan --paddle '>=1.7,<2'
      paddle-matrix plan --json --out parts/plan
    """
    from paddle_matrix.cli.plans import show_plan
    from paddle_matrix.commands import plan as command
    from paddle_matrix.commands.plan_cost import cost_of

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


@click.command()
@click.argument("paths", nargs=-1, type=PATH)
@options(*AXES, "select", *STORAGE, "strict")
@click.pass_obj
def build(monitor: Monitor, /, paths: Paths, strict: bool, **given: Any) -> int:
    """Build the images of the cells, and run nothing. Needs no GPU.

    \b
    Examples:
      paddle-matrix build
      paddle-matrix build --paddle 1.7.2 --cudnn 7.6 --device gpu
    """
    from paddle_matrix.commands import build as command

    built = []
    for result in command.build(paths, as_options(given), monitor):
        built.append(result.handle is not None)
        said = result.handle or f"not built. {result.problem}"
        say(f"{result.column:<17} {said}", None if result.handle else "yellow")
    return ExitStatus.OK if (all(built) if strict else any(built)) else ExitStatus.NOT_RUN


@click.command()
@click.argument("paths", nargs=-1, type=PATH)
@options(*AXES, *HOST, "memory")
@click.pass_obj
def shell(monitor: Monitor, /, paths: Paths, **given: Any) -> int:
    """Open a shell in one cell's environment, with the script in it.

    \b
    Examples:
      paddle-matrix shell bug.py --paddle 1.7.2
      echo 'python bug.py' | paddle-matrix shell bug.py --paddle 1.7.2 --cudnn 7.3
    """
    from paddle_matrix.commands import shell as command

    return command.shell(paths, as_options(given), monitor)


COMMANDS = (run, bisect, diff, reduce, plan, build, shell)
