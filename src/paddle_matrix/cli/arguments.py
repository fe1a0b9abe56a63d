"""The options that commands share, each defined once."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from paddle_matrix.axes import AXIS_OPTIONS, Option
from paddle_matrix.errors import Obstacle
from paddle_matrix.vocabulary import ADAPTATIONS

F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path, readable=False)
FOLDER = click.Path(path_type=Path, readable=False, file_okay=False)


def seconds(text: str) -> float:
    from paddle_matrix.config.fields import parse_seconds

    return parse_seconds(text)


def amount_of_disk(text: str) -> int:
    from paddle_matrix.config.fields import parse_size

    return parse_size(text)


def _complete_release(_context: click.Context, _option: click.Parameter, typed: str) -> list[str]:
    from paddle_matrix.catalog.builds import shipped_catalog

    earlier, comma, last = typed.rpartition(",")
    return [earlier + comma + r for r in ("all", *shipped_catalog().releases) if r.startswith(last)]


def _complete(
    choices: tuple[str, ...],
) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    return lambda _context, _option, typed: [word for word in choices if word.startswith(typed)]


def _choice(*choices: str) -> click.Choice[str]:
    return click.Choice(choices, case_sensitive=False)


def _flag(name: str, text: str) -> Callable[[F], F]:
    return click.option(name, is_flag=True, help=text)


def _joined(
    _context: click.Context, _option: click.Parameter, lists: tuple[str, ...]
) -> str | None:
    """The values of a list option that may be given several times, as one list."""
    return ",".join(lists) if lists else None


def _obstacles(context: click.Context, option: click.Parameter, text: str) -> tuple[str, ...]:
    choice = _choice("none", *get_args(Obstacle))
    words = (choice.convert(word, option, context) for word in text.replace(",", " ").split())
    return tuple(word for word in words if word != "none")


def _axis_option(option: Option) -> Callable[[F], F]:
    is_list = option.repeatable and option.metavar == "LIST"
    return click.option(
        option.flag,
        option.field,
        metavar=option.metavar,
        help=option.help,
        multiple=option.repeatable,
        callback=_joined if is_list else None,
        shell_complete=_complete_release if option.field == "paddle" else _complete(option.choices),
    )


_OPTIONS: dict[str, Callable[[Any], Any]] = {
    "config": click.option(
        "--config",
        type=PATH,
        metavar="FILE",
        help="The matrix to use.  [default: matrix.yaml, if there]",
    ),
    **{option.field: _axis_option(option) for option in AXIS_OPTIONS},
    "column": click.option(
        "--column", metavar="ID", help="Only the column with this id, which `plan --json` prints."
    ),
    "upgrade": _flag("--upgrade", "Resolve packages again, instead of as earlier runs did."),
    "no_controls": _flag(
        "--no-controls", "Do not rerun the sides of a boundary with equal Python and NumPy."
    ),
    "select": click.option(
        "-k",
        "select",
        multiple=True,
        metavar="TEXT",
        help="Only scripts whose scenario/variant holds TEXT.",
    ),
    "runtime": click.option(
        "--runtime",
        type=_choice("auto", "docker", "local"),
        default="auto",
        help="auto takes Docker if an engine answers. local does not isolate scripts.",
    ),
    "out": click.option(
        "--out",
        type=FOLDER,
        default="reports",
        metavar="DIR",
        show_default=True,
        help="Where results go.",
    ),
    "jobs": click.option(
        "--jobs",
        "-j",
        type=click.IntRange(1, 512),
        metavar="N",
        help="CPU cells at once.  [default: by cores and memory]",
    ),
    "gpus": click.option(
        "--gpus", metavar="LIST", help="Cards to use, by index or UUID.  [default: all]"
    ),
    "cdi": _flag("--cdi", "Ask for cards through CDI, as Podman needs."),
    "whole_wheels": _flag(
        "--whole-wheels", "Keep the GPU code of a GPU wheel that fills a CPU column."
    ),
    "disk_budget": click.option(
        "--disk-budget",
        metavar="SIZE",
        help="Most that images and downloads may take; old ones are freed.  [default: 50g]",
    ),
    "timeout": click.option("--timeout", metavar="SECONDS", help="Time limit of each script."),
    "memory": click.option(
        "--memory", metavar="SIZE", help="Memory limit of each script, such as 2g."
    ),
    "repeat": click.option(
        "--repeat",
        type=click.IntRange(1, 1000),
        default=1,
        metavar="N",
        help="Run each cell N times, with other seeds.",
    ),
    "fresh": _flag("--fresh", "Run again what the cache already has."),
    "isolate": _flag("--isolate", "Give each cell its own container and interpreter."),
    "no_adapt": click.option(
        "--no-adapt",
        default="",
        metavar="LIST",
        help=f"Turn off adaptations: all, or some of {', '.join(ADAPTATIONS)}.",
    ),
    "failed": _flag(
        "--failed", "Run again only the cells that failed or were unexpected in --out."
    ),
    "update_expectations": _flag(
        "--update-expectations", "Write what is seen into each script's header."
    ),
    "lang": click.option(
        "--lang",
        type=_choice("en", "zh"),
        help="Language of the reply to a bug report.  [default: as last asked, or the report's]",
    ),
    "strict": _flag("--strict", "Exit with 3 if any cell could not run."),
    "tolerate": click.option(
        "--tolerate",
        metavar="LIST",
        default="none",
        callback=_obstacles,
        help="Do not count cells that could not run for: unreachable (a file that only Paddle's "
        "or NVIDIA's host keeps), unfit-card, or none.",
    ),
    "pyargs": click.option(
        "--pyargs", metavar="PACKAGE", help="Run an installed package's tests. Add it by --with."
    ),
    "extras": click.option(
        "--extra",
        "extras",
        multiple=True,
        metavar="NAME",
        help="An extra of the project to install.  [default: the one for tests]",
    ),
    "groups": click.option(
        "--group", "groups", multiple=True, metavar="NAME", help="A dependency group to install."
    ),
    "requirements": click.option(
        "--requirement",
        "-r",
        "requirements",
        multiple=True,
        metavar="FILE",
        help="A requirements file of the project to install.",
    ),
    "as_json": click.option("--json", "as_json", is_flag=True, help="Print JSON."),
}

AXES = ("config", *(option.field for option in AXIS_OPTIONS), "column", "upgrade")
SUITE = ("pyargs", "extras", "groups", "requirements")
SUITE_LISTS = ("args", *SUITE[1:])  # what a `PytestCommand` makes of those
STORAGE = ("runtime", "whole_wheels", "disk_budget")
HOST = (*STORAGE, "gpus", "cdi")
RUNNING = (
    "out",
    "jobs",
    "timeout",
    "memory",
    "repeat",
    "fresh",
    "isolate",
    "no_adapt",
    "no_controls",
)


class PytestCommand(click.Command):
    """A command that gets what follows `--`, and its own `--pyargs`, as its parameter `args`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own = args[: args.index("--")] if "--" in args else args
        passed_on = args[len(own) + 1 :]
        try:
            rest = super().parse_args(ctx, list(own))
        except click.MissingParameter:  # as in `bisect -- -odd-name.py`
            rest, passed_on = super().parse_args(ctx, args), []
        package = ctx.params.pop("pyargs", None)
        ctx.params["args"] = (*(["--pyargs", package] if package else []), *passed_on)
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- PYTEST_ARGS]"]


def options(*names: str) -> Callable[[F], F]:
    """A decorator that gives a command these options, in this order."""

    def decorate(command: F) -> F:
        for name in reversed(names):
            command = _OPTIONS[name](command)
        return command

    return decorate
