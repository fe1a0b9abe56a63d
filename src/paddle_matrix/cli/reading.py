"""The commands `report`, `explain` and `schema`, which need no engine and no network."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from paddle_matrix.cli.arguments import PATH, options
from paddle_matrix.cli.console import complain, say, say_json
from paddle_matrix.cli.help import Command
from paddle_matrix.errors import ExitStatus, InputError, Obstacle
from paddle_matrix.progress import Monitor
from paddle_matrix.text import decode_leniently, size

if TYPE_CHECKING:
    from paddle_matrix.commands.schema import Subject
    from paddle_matrix.results.bug_reports import Explanation

_LOG_END = 4 << 20  # of a longer log, this much of the start and of the end is read
_PARTS = {"paddle": "Paddle", "cuda": "CUDA", "cudnn": "cuDNN", "python": "Python"}


@click.command(cls=Command)
@click.argument("folders", nargs=-1, type=PATH, metavar="[DIR]...")
@click.option("--against", type=PATH, metavar="DIR", help="Show what changed since the run in DIR.")
@click.option(
    "--summary", type=PATH, metavar="FILE", help="Add the report to a CI job's summary file."
)
@options("out", "formats", "lang")
@click.option("--strict", is_flag=True, help="Exit as `run --strict` would have.")
@options("tolerate")
@click.pass_obj
def report(
    monitor: Monitor,
    /,
    folders: tuple[Path, ...],
    out: Path,
    strict: bool,
    tolerate: tuple[Obstacle, ...],
    **given: Any,
) -> int:
    """Show stored results again, and write their reports.

    Runs nothing. The results in and below each DIR are first merged into --out.

    \b
    Examples:
      paddle-matrix report --format html
      paddle-matrix report parts/ --out reports --format md,junit
      paddle-matrix report --against last-week/
    """
    from paddle_matrix.cli.summaries import finish, show_report
    from paddle_matrix.commands import report as command
    from paddle_matrix.session.publishing import Rendering

    published = command.report(folders, out, Rendering(**given), monitor)
    show_report(published, out, monitor)
    for problem in published.unreadable:
        complain(problem)
    if published.unreadable:
        return ExitStatus.BAD_INPUT
    return finish(published.results.cells, strict, tolerate) if strict else ExitStatus.OK


@click.command(cls=Command)
@click.argument("log", type=click.Path(path_type=Path, allow_dash=True, readable=False))
@options("as_json")
@click.pass_obj
def explain(monitor: Monitor, /, log: Path, as_json: bool) -> None:
    """Name the failure in a log, and its likely cause.

    Runs nothing. LOG may also be a bug report, or - for standard input.

    \b
    Examples:
      paddle-matrix explain train.log
      python train.py 2>&1 | paddle-matrix explain - --json
    """
    from paddle_matrix.logs import explanation

    data = _read_ends(log, monitor)
    if not data.strip():
        raise InputError(
            f"{log} is empty. Give a log; Paddle prints errors on standard error (2>&1)."
        )
    found = explanation.explain(decode_leniently(data))
    if as_json:
        say_json(found.model_dump(mode="json"))
    else:
        _show_explanation(found)


def _read_ends(log: Path, monitor: Monitor) -> bytes:
    """Read a log, or only the start and end of a long one. The cut may split a character."""
    with sys.stdin.buffer if str(log) == "-" else log.open("rb") as stream:
        head, tail, total = stream.read(_LOG_END), b"", 0
        while chunk := stream.read(_LOG_END):
            tail, total = (tail + chunk)[-_LOG_END:], total + len(chunk)
    if total > _LOG_END:
        monitor.note(f"The log is long: only its first and last {size(_LOG_END)} are read.")
    return head + tail


def _show_explanation(found: "Explanation") -> None:
    failure = found.failure
    own_line = f"{failure.script_file}:{failure.script_line}: {failure.script_code or ''}"
    facts = {
        "Exception": failure.exception,
        "Operator": failure.operator,
        "Function": failure.function,
        "Location": failure.location,
        "Message": failure.message or (failure.location and "(empty)"),
        "Cause": failure.cause and f"{failure.cause} (in another thread)",
        "Your line": failure.script_line and own_line,
    }
    if not any(facts.values()):
        say("No failure was recognised in this text.")
    versions = (f"{_PARTS[part]} {version or 'unknown'}" for part, version in found.environment)
    for name, value in (facts | {"Environment": ", ".join(versions)}).items():
        if value:
            say(f"{name + ':':<13}{value}")
    for hint in found.hints:
        say(f"\nHint (from the log, not measured): {hint.title}.", "yellow")
        parts = {
            "Evidence": hint.evidence,
            "Remedy": hint.remedy,
            "Fixed in": hint.fixed_in,
            "Scenario": hint.scenario and f"scenarios/{hint.scenario}",
            "Source": hint.source,
        }
        for name, text in parts.items():
            if text:
                say(f"  {name + ':':<11}{text}")


@click.command(cls=Command)
@click.argument("subject", type=click.Choice(["matrix", "results"]))
def schema(subject: "Subject") -> None:
    """Print the JSON Schema of matrix.yaml or results.json.

    \b
    Example:
      paddle-matrix schema matrix > matrix.schema.json
    """
    from paddle_matrix.commands import schema as command

    say(command.schema(subject).rstrip())


COMMANDS = (report, explain, schema)
