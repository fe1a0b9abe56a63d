"""The command `test`, and what the terminal shows of a pytest suite."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from paddle_matrix.cli.arguments import PATH, PassingCommand, as_options, options
from paddle_matrix.cli.console import paragraph, verbatim
from paddle_matrix.errors import Obstacle
from paddle_matrix.progress import Monitor
from paddle_matrix.text import counted, one_line
from paddle_matrix.vocabulary import REPORT

if TYPE_CHECKING:
    from paddle_matrix.inputs.suites.showing.suite_views import SuiteView

_GROUPS_SHOWN, _TESTS_SHOWN = 5, 3
_LONGEST_DETAIL = 200


class _PytestCommand(PassingCommand):
    passed_on = "PYTEST_ARGS"


@click.command(cls=_PytestCommand)
@click.argument("project", type=PATH, required=False)
@options("pyargs", "project", "axes", "host", "runs", "strict", "tolerate", without=["isolate"])
@click.pass_obj
def test(
    monitor: Monitor,
    /,
    project: Path | None,
    passed: dict[str, Any],
    strict: bool,
    tolerate: tuple[Obstacle, ...],
    **given: Any,
) -> int:
    """Run a pytest suite, and say which tests break on which release.

    PROJECT is a folder or a source archive. By default it is each of the suites of matrix.yaml, or
    else the current folder. --timeout applies to each test.

    \b
    Examples:
      paddle-matrix test --paddle 2.6,3.3
      paddle-matrix test ../mylib --extra vision -- tests/unit -m 'not slow'
      paddle-matrix test --with mylib --pyargs mylib
    """
    from paddle_matrix.cli.summaries import finish, show_run
    from paddle_matrix.commands import run as command

    finished = command.test(project, as_options(given), monitor, **passed)
    show_run(finished, given["out"], monitor)
    return finish(finished.cells, strict, tolerate)


def suite_lines(view: "SuiteView") -> Iterator[str]:
    """The counts in each environment, then the tests that fail, and last the answer."""
    from tabulate import tabulate

    from paddle_matrix.inputs.suites.showing.suite_views import FIXED, size_of

    headers, rows = view.counts
    if rows:
        counts = tabulate(rows, headers, "plain", disable_numparse=True)
        yield from (text for line in counts.split("\n") for text in verbatim(line))
        yield ""
    said: set[str] = set()
    for title, groups in view.sections.items():
        yield from paragraph(title, colour="green" if title == FIXED else "red")
        for group in groups[:_GROUPS_SHOWN]:
            notes = [note for note in group.notes if note not in said][:1]
            said.update(notes)
            yield from paragraph(group.heading, indent=2)
            for detail in [*group.first_tests(_TESTS_SHOWN), *group.excerpt[-1:], *notes]:
                yield from paragraph(one_line(detail, _LONGEST_DETAIL), indent=4)
        if rest := groups[_GROUPS_SHOWN:]:
            yield f"  And {counted(size_of(rest), 'more test')}: see {REPORT}."
        yield ""
    for warning in view.warnings:
        yield from paragraph(warning, colour="yellow")
    yield from paragraph(f"{view.name}: {view.headline}")
