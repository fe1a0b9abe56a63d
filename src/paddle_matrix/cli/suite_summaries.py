"""What the terminal shows of a pytest suite."""

from collections.abc import Iterator

from tabulate import tabulate

from paddle_matrix.cli.fitting import paragraph, verbatim
from paddle_matrix.inputs.suites.showing.suite_views import FIXED, SuiteView, size_of
from paddle_matrix.text import counted, one_line
from paddle_matrix.vocabulary import REPORT

_GROUPS_SHOWN, _TESTS_SHOWN = 5, 3
_LONGEST_DETAIL = 200


def suite_lines(view: SuiteView) -> Iterator[str]:
    """The counts in each environment, then the tests that fail, and last the answer."""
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
