"""The options that commands share, each defined once, and the ways to read them."""

import os
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import click

from paddle_matrix.axes import AXIS_OPTIONS, Option
from paddle_matrix.cli.help import Command, GroupedOption
from paddle_matrix.errors import Obstacle
from paddle_matrix.vocabulary import ADAPTATIONS, Format

if TYPE_CHECKING:
    from paddle_matrix.config.options import Options

F = TypeVar("F", bound=Callable[..., Any])
Values = tuple[str, ...]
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
    words = ("all", "nightly", *shipped_catalog().releases)
    return [earlier + comma + word for word in words if word.startswith(last)]


def _complete(choices: Values) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    return lambda _context, _option, typed: [word for word in choices if word.startswith(typed)]


def _choice(*choices: str) -> click.Choice[str]:
    return click.Choice(choices, case_sensitive=False)


def _joined(_context: click.Context, _option: click.Parameter, lists: Values) -> str | None:
    """The values of a list option that may be given several times, as one list."""
    return ",".join(lists) if lists else None


def _listed_choices(text: str, *choices: str) -> Values:
    """Read a comma-separated list of these choices. Click adds the option's name to an error."""
    words = text.replace(",", " ").split()
    return tuple(_choice(*choices).convert(word, None, None) for word in words)


def _obstacles(_context: click.Context, _option: click.Parameter, text: str) -> Values:
    words = _listed_choices(text, "none", *get_args(Obstacle))
    return tuple(word for word in words if word != "none")


def _formats(_context: click.Context, _option: click.Parameter, lists: Values) -> Values:
    return _listed_choices(",".join(lists), *get_args(Format)) or ("md",)


# The headings under which `--help` lists the options. Each makes the options that belong to it.
_selection = partial(click.option, cls=GroupedOption, heading="What to run")
_environment = partial(click.option, cls=GroupedOption, heading="Where to run it")
_project = partial(click.option, cls=GroupedOption, heading="What a project needs")
_running = partial(click.option, cls=GroupedOption, heading="How to run it")
_output = partial(click.option, cls=GroupedOption, heading="Output")
_machine = partial(click.option, cls=GroupedOption, heading="This machine")


def _axis_option(option: Option) -> Callable[[F], F]:
    is_list = option.repeatable and option.metavar == "LIST"
    return _environment(
        option.flag,
        option.field,
        metavar=option.metavar,
        help=option.help,
        multiple=option.repeatable,
        callback=_joined if is_list else None,
        shell_complete=_complete_release if option.field == "paddle" else _complete(option.choices),
    )


_OPTIONS: dict[str, Callable[[Any], Any]] = {
    "select": _selection(
        "-k", "select", multiple=True, metavar="TEXT", help="Only scripts whose name holds TEXT."
    ),
    "name": _selection("--name", metavar="NAME", help="What to call the command in the results."),
    "save": _selection(
        "--save", metavar="SCRIPT", help="A script that saves files, or a command in quotes."
    ),
    "load": _selection(
        "--load",
        metavar="SCRIPT",
        help="A script or command that loads them, and prints its results.  [default: each of "
        "Paddle's loaders]",
    ),
    "inputs": _selection(
        "--inputs",
        type=PATH,
        metavar="FILE",
        help="An .npz file with inputs for exported models.  [default: seeded numbers]",
    ),
    "failed": _selection(
        "--failed", is_flag=True, help="Only what failed or was unexpected last time in --out."
    ),
    **{option.field: _axis_option(option) for option in AXIS_OPTIONS},
    "config": _environment(
        "--config",
        type=PATH,
        metavar="FILE",
        help="A file that lists environments.  [default: matrix.yaml, if there is one]",
    ),
    "column": _environment(
        "--column",
        metavar="ID",
        help="Only the environment with this id, as `plan --json` prints it.",
    ),
    "upgrade": _environment(
        "--upgrade", is_flag=True, help="Choose package versions anew, not as in earlier runs."
    ),
    "pyargs": _project(
        "--pyargs", metavar="PACKAGE", help="Run the tests of a package that --with installs."
    ),
    "extras": _project(
        "--extra",
        "extras",
        multiple=True,
        metavar="NAME",
        help="An extra of the project to install.  [default: for tests, the one for tests]",
    ),
    "groups": _project(
        "--group", "groups", multiple=True, metavar="NAME", help="A dependency group to install."
    ),
    "requirements": _project(
        "--requirement",
        "-r",
        "requirements",
        multiple=True,
        metavar="FILE",
        help="A requirements file to install.  [default: the project's]",
    ),
    "data": _project(
        "--data",
        type=PATH,
        multiple=True,
        metavar="DIR",
        help="A folder of any size that runs can read at the same path. It is not copied.",
    ),
    "timeout": _running(
        "--timeout", metavar="SECONDS", help="Time limit of each script, command or test."
    ),
    "memory": _running("--memory", metavar="SIZE", help="Memory limit of each script, such as 2g."),
    "repeat": _running(
        "--repeat",
        type=click.IntRange(1, 1000),
        default=1,
        metavar="N",
        help="Run everything N times, each time with another seed.",
    ),
    "fresh": _running("--fresh", is_flag=True, help="Run again even if a result is cached."),
    "isolate": _running(
        "--isolate", is_flag=True, help="Give each script a new container and a new Python."
    ),
    "no_adapt": _running(
        "--no-adapt",
        default="",
        metavar="LIST",
        help="Do not make the small changes that let a script run anywhere, such as using the CPU "
        f"where it asks for a GPU: all, or some of {', '.join(ADAPTATIONS)}.",
    ),
    "no_controls": _running(
        "--no-controls",
        is_flag=True,
        help="Skip the extra runs that check whether Python or a package, and not Paddle, makes "
        "two releases differ.",
    ),
    "out": _output(
        "--out",
        type=FOLDER,
        default="reports",
        metavar="DIR",
        show_default=True,
        help="The folder for results and reports.",
    ),
    "formats": _output(
        "--format",
        "formats",
        multiple=True,
        metavar="LIST",
        callback=_formats,
        shell_complete=_complete(get_args(Format)),
        help="Reports to write: md (report.md), html (report.html), junit (junit.xml).  "
        "[default: md]",
    ),
    "as_json": _output("--json", "as_json", is_flag=True, help="Print the answer as JSON."),
    "lang": _output(
        "--lang",
        type=_choice("en", "zh"),
        help="Language of the reply to a bug report.  [default: as last asked, or the report's]",
    ),
    "update_expectations": _output(
        "--update-expectations",
        is_flag=True,
        help="Write the results into a comment at the top of each script. A later run with other "
        "results then exits with 1.",
    ),
    "expect_same": _output(
        "--expect-same",
        is_flag=True,
        help="Exit with 1 if a load fails or differs, and with 3 if one was not compared.",
    ),
    "strict": _output(
        "--strict",
        is_flag=True,
        help="Exit with 3 if anything could not run, or a bug or expectation was not checked.",
    ),
    "strict_axes": _output(
        "--strict-axes",
        is_flag=True,
        help="Like --strict, and also if a release, cuDNN or other value that matrix.yaml names "
        "is used by no run.",
    ),
    "tolerate": _output(
        "--tolerate",
        metavar="LIST",
        default="none",
        callback=_obstacles,
        help="Reasons for not running that do not affect the exit status: unreachable (a file "
        "that only Paddle's or NVIDIA's server has), unfit-card (the wrong GPU model), needs-gpu "
        "(a bug or expectation that only a GPU can check), or none.",
    ),
    "runtime": _machine(
        "--runtime",
        type=_choice("auto", "docker", "local"),
        default="auto",
        help="auto means Docker. local needs no Docker, and isolates nothing.",
    ),
    "jobs": _machine(
        "--jobs",
        "-j",
        type=click.IntRange(1, 512),
        metavar="N",
        help="How many scripts run at once on the CPU.  [default: by cores and memory]",
    ),
    "gpus": _machine(
        "--gpus", metavar="LIST", help="GPUs to use, by index or UUID.  [default: all]"
    ),
    "cdi": _machine(
        "--cdi",
        is_flag=True,
        help="Ask for GPUs through CDI.  [default: with Podman, and if Docker lists them there]",
    ),
    "no_cdi": _machine("--no-cdi", is_flag=True, help="Ask for GPUs without CDI."),
    "whole_wheels": _machine(
        "--whole-wheels",
        is_flag=True,
        help="Keep Paddle's GPU code in images that run only on the CPU. They are then larger.",
    ),
    "disk_budget": _machine(
        "--disk-budget",
        metavar="SIZE",
        help="The most disk for images and downloads; the oldest are deleted.  [default: 50g]",
    ),
}

_STORAGE = ("runtime", "whole_wheels", "disk_budget")
_LIMITS = ("jobs", "timeout", "memory")
_NEEDS = ("extras", "groups", "requirements")
# Options that commands take together.
_SETS = {
    "axes": (*(option.field for option in AXIS_OPTIONS), "config", "column", "upgrade"),
    "project": (*_NEEDS, "data"),
    "storage": _STORAGE,
    "host": (*_STORAGE, "gpus", "cdi", "no_cdi"),
    "runs": (*_LIMITS, "repeat", "fresh", "isolate", "no_adapt", "no_controls", "out", "formats"),
}


class PassingCommand(Command):
    """A command whose parameter `passed` has what follows `--`, and what is to be installed."""

    passed_on = "ARGS_OR_COMMAND"

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own = args[: args.index("--")] if "--" in args else args
        passed_on = args[len(own) + 1 :]
        if passed_on and passed_on[0].startswith("-") and os.path.exists(passed_on[0]):
            own, passed_on = args, []  # as in `run -- -odd-name.py`
        try:
            rest = super().parse_args(ctx, list(own))
        except click.NoSuchOption as error:
            if error.possibilities:
                raise
            advice = "If it is your program's, put `--` before it."
            raise click.UsageError(f"{error.format_message()} {advice}", ctx) from error
        package = ctx.params.pop("pyargs", None)
        passed = ctx.params["passed"] = {name: ctx.params.pop(name, ()) for name in _NEEDS}
        passed["args"] = (*(["--pyargs", package] if package else []), *passed_on)
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), f"[-- {self.passed_on}]"]


class ReplyingCommand(Command):
    """Withdraws reply.md even if it refuses its options, or `post` would send an earlier answer."""

    def make_context(
        self,
        info_name: str | None,
        args: list[str],
        parent: click.Context | None = None,
        **extra: Any,
    ) -> click.Context:
        try:
            return super().make_context(info_name, list(args), parent, **extra)
        except click.UsageError:
            lenient = extra | {"resilient_parsing": True, "ignore_unknown_options": True}
            _withdraw(super().make_context(info_name, args, parent, **lenient))
            raise

    def invoke(self, ctx: click.Context) -> Any:
        _withdraw(ctx)
        return super().invoke(ctx)


def _withdraw(context: click.Context) -> None:
    from paddle_matrix.session.session import withdraw_earlier_reply

    params = context.params
    words = filter(None, params.get("paths") or params.get("sources") or ())
    if params.get("out"):
        given = [word for word in words if not str(word).startswith("--")]
        withdraw_earlier_reply(params["out"], context.obj, given)


def require_a_program(script: object, passed: dict[str, Any]) -> None:
    if not (script or passed["args"]):
        raise click.UsageError("Missing argument 'SCRIPT'. Give a script, or a command after `--`.")


def as_options(given: dict[str, Any]) -> "Options":
    from paddle_matrix.config.options import Options

    given["lang"] = given.get("lang") or "auto"
    return Options(**given)


def options(*names: str, without: Collection[str] = ()) -> Callable[[F], F]:
    """A decorator that gives a command these options, and sets of options."""
    chosen = [each for name in names for each in _SETS.get(name, [name]) if each not in without]

    def decorate(command: F) -> F:
        for name in reversed(chosen):
            command = _OPTIONS[name](command)
        return command

    return decorate
