"""Prints what `build` has built, and what it found in each environment."""

from collections.abc import Iterator, Sequence

from tabulate import tabulate

from paddle_matrix.cli.console import echo, say
from paddle_matrix.cli.fitting import paragraph
from paddle_matrix.commands.build import Built
from paddle_matrix.guest.self_check import NEEDS_DRIVER
from paddle_matrix.progress import Monitor
from paddle_matrix.text import listed

_HEADINGS = ("Environment", "Paddle", "CUDA", "cuDNN", "Image, or what is missing")


def show_builds(builds: Sequence[Built], monitor: Monitor) -> None:
    rows = [_row(built) for built in builds]
    table = tabulate(rows, _HEADINGS, "plain", disable_numparse=True, missingval="-")
    heading, *lines = table.splitlines()
    say(heading)
    for built, line in zip(builds, lines, strict=True):
        say(line, "yellow" if built.problem else None)
    for problem in _problems(builds):
        echo("\n".join(["", *paragraph(problem, colour="yellow")]))
    seen = [built.seen for built in builds if built.seen and built.seen.cudnn]
    for cudnn, source in dict.fromkeys((each.cudnn, each.cudnn_source) for each in seen):
        monitor.note(f"cuDNN {cudnn} is from {source}.")
    if seen:
        monitor.note("CUDA and cuDNN were only loaded. Nothing was computed on a GPU.")


def _row(built: Built) -> Sequence[str | None]:
    if seen := built.seen:
        return built.name, seen.paddle, seen.cuda, seen.cudnn, built.handle
    if built.handle:
        return built.name, None, None, None, f"fails its check: {built.handle}"
    missing = listed(built.missing_files) or "see below"
    return built.name, None, None, None, f"not built: {missing}"


def _problems(builds: Sequence[Built]) -> Iterator[str]:
    """Each problem once, after the environments that have it."""
    names: dict[str, list[str]] = {}
    for built in builds:
        if built.problem:
            names.setdefault(str(built.problem), []).append(built.name)
        elif built.seen and built.seen.problem:
            problem = built.seen.problem.rstrip(".")
            state = "was not checked" if problem == NEEDS_DRIVER else "does not work here"
            text = f"Paddle {state}: {problem}."
            names.setdefault(text, []).append(built.name)
    yield from (f"{listed(those)}: {text}" for text, those in names.items())
