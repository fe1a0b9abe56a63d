"""The commands that look after a host and a project."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from paddle_matrix.cli.arguments import PATH, PassingCommand, as_options, options, seconds
from paddle_matrix.cli.console import paint, say
from paddle_matrix.cli.help import Command
from paddle_matrix.errors import ExitStatus, InputError, Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.text import size
from paddle_matrix.vocabulary import version_key

if TYPE_CHECKING:
    from paddle_matrix.provision.disk.inventory import Stored

_LEVEL_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command(cls=Command)
@click.option("--sources", is_flag=True, help="Also check that each download source answers.")
@options("axes", "host", "strict")
@click.pass_obj
def doctor(monitor: Monitor, /, sources: bool, strict: bool, **given: Any) -> int:
    """Check this machine, and say which environments it can run.

    \b
    Examples:
      paddle-matrix doctor
      paddle-matrix doctor --sources --device gpu
    """
    from paddle_matrix.commands import doctor as command

    can_run = []
    for check in command.doctor(as_options(given), monitor, sources):
        level = paint(f"{check.level:<9}", _LEVEL_COLOURS[check.level])
        click.echo(level + paint(f"{check.subject + ':':<17} {check.text}", None))
        if check.is_column:
            can_run.append(check.level != "problem")
    is_usable = any(can_run) and (all(can_run) or not strict)
    return ExitStatus.OK if is_usable else ExitStatus.NOT_RUN


@click.command(cls=PassingCommand)
@click.argument("folder", type=PATH, default=".")
@click.option(
    "--triage", is_flag=True, help="Write only the workflow that answers labelled issues."
)
@click.option(
    "--gpu", is_flag=True, help="Run the project on self-hosted GPUs, and not for pull requests."
)
@options("name", "project")
@click.pass_obj
def init(
    monitor: Monitor, /, folder: Path, triage: bool, gpu: bool, passed: dict[str, Any], **given: Any
) -> None:
    """Write a matrix and a GitHub workflow for your project.

    They run the command after `--`, and the project's tests. In a folder that is no project, they
    run sample scripts. No file is overwritten.

    \b
    Examples:
      paddle-matrix init && paddle-matrix run
      paddle-matrix init --data data/tiny -- python train.py --epochs 1
      paddle-matrix init --triage
    """
    from paddle_matrix.commands import init as command
    from paddle_matrix.config.projects import Invocation

    asked = Invocation.of(**given, **passed)
    for path, written in command.init(folder, triage, asked, gpu):
        say(f"wrote {path}" if written else f"kept  {path}, which was already there")
    for name in command.uncommitted_data(folder, asked):
        monitor.note(f"The workflow will not find {name}, unless you commit it or a sample of it.")
    if obstacle := command.obstacle_to_installing():
        monitor.note(f"{obstacle} Set each `INSTALL` in these files to its `git+https://` URL.")


@click.command(cls=Command)
@click.option(
    "--catalog", is_flag=True, help="Refresh the locks that ship with paddle-matrix instead."
)
@click.option(
    "--hosted", is_flag=True, help="Pin the wheels that come from Paddle's own servers instead."
)
@options("config", "paddle", "device", "cuda", "python")
@click.pass_obj
def lock(monitor: Monitor, /, catalog: bool, hosted: bool, **given: Any) -> int:
    """Pin your own builds of Paddle, and their dependencies.

    Writes a lock file with the hash of each wheel, for every entry of `builds` in matrix.yaml,
    and for each release in its `paddle` that paddle-matrix has no lock for.

    \b
    Examples:
      paddle-matrix lock
      paddle-matrix lock --hosted --paddle 3.3.1 --cuda 12.6
      paddle-matrix lock --catalog --paddle 3.3.1
    """
    from paddle_matrix.commands import lock as command

    hosted = hosted or any(given[name] for name in ("device", "cuda", "python"))
    if hosted and catalog:
        raise InputError(
            "No locks ship for the wheels on Paddle's own servers. Leave out `--catalog`, or else "
            "`--hosted`, `--device`, `--cuda` and `--python`."
        )
    results = (
        command.lock_hosted(as_options(given), monitor)
        if hosted
        else command.lock(given["config"], given["paddle"], catalog, monitor)
    )
    status = ExitStatus.OK
    for result in results:
        if isinstance(result, Unavailable):
            say(f"{'failed':<10}{result}", "yellow")
            status = ExitStatus.NOT_RUN
        else:
            path, changed = result
            say(f"{'wrote' if changed else 'unchanged':<10}{path}")
    return status


@click.command(cls=Command)
@click.option(
    "--older-than",
    type=seconds,
    metavar="AGE",
    help="Free what was last used longer ago, such as 30d.",
)
@click.option(
    "--downloads", is_flag=True, help="Free downloads alone; what is built keeps working."
)
@click.option(
    "--all", "everything", is_flag=True, help="Free all of it, also irreplaceable downloads."
)
@click.option("--dry-run", is_flag=True, help="Show what would be freed.")
@options("paddle", "python", "packages", "without", "runtime")
@click.pass_obj
def clean(
    monitor: Monitor,
    /,
    older_than: float | None,
    downloads: bool,
    everything: bool,
    dry_run: bool,
    **given: Any,
) -> None:
    """Show the images and downloads that are stored, or delete some.

    With no option, nothing is deleted. Your own wheels, nightlies and files from Paddle's and
    NVIDIA's servers may not be available again, so only --all deletes those.

    \b
    Examples:
      paddle-matrix clean
      paddle-matrix clean --paddle '<2'
      paddle-matrix clean --with numpy    # the images that change NumPy
      paddle-matrix clean --older-than 30d
    """
    from paddle_matrix.commands import clean as command

    chosen = as_options(given)
    narrowed = bool(chosen.paddle or chosen.python or chosen.wanted or older_than or downloads)
    if everything and narrowed:
        raise InputError("--all frees everything. Leave it out to free only a part.")
    stored = command.select_stored(
        command.find_stored(given["runtime"], monitor), chosen, older_than, downloads
    )
    if narrowed:
        stored = command.spare_irreplaceable(stored, monitor)
    if stored:
        say(_table_of_sizes(stored) + "\n")
    total = size(sum(item.size for item in stored))
    if not (everything or narrowed):
        ways = "--paddle, --python, --with, --older-than, --downloads or --all"
        say(f"{total} in all. Nothing was removed; {ways} frees it.")
    elif dry_run:
        say(f"Without --dry-run, this would free {total}. Nothing was removed.")
    else:
        say(f"Freed {size(command.remove_stored(stored, given['runtime'], monitor))}.")


def _table_of_sizes(stored: Sequence["Stored"]) -> str:
    """How much each release takes, of each kind of thing that is stored."""
    from tabulate import tabulate

    sizes: Counter[tuple[str | None, str]] = Counter()
    for item in stored:
        sizes[item.release, item.kind] += item.size
    kinds = list(dict.fromkeys(kind for _, kind in sizes))
    releases = sorted({release for release, _ in sizes}, key=lambda r: version_key(r or "0"))
    rows = [
        [r or "shared", *(size(sizes[r, k]) if sizes[r, k] else "" for k in kinds)]
        for r in releases
    ]
    return tabulate(rows, ["release", *kinds], disable_numparse=True)


@click.command(cls=Command)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a shell's completion script.

    \b
    Example:
      eval "$(paddle-matrix completion bash)"
    """
    from click.shell_completion import shell_complete

    root = context.find_root().command
    shell_complete(root, {}, "paddle-matrix", "_PADDLE_MATRIX_COMPLETE", f"{shell}_source")


COMMANDS = (doctor, init, lock, clean, completion)
