"""A suite's part of report.md."""

from collections.abc import Iterator

from paddle_matrix.inputs.suites.showing.suite_views import FailureGroup, SuiteView, size_of
from paddle_matrix.report.markup import bullets, bytes_of, code_block, prose, table
from paddle_matrix.text import counted

_TESTS_OF_A_GROUP = 20
_GROUPS_OF_A_SECTION = 30
_ROOM_FOR_A_NOTICE = 200
_ELSEWHERE = "results.json and `--format html` hold everything"


def suite_blocks(view: SuiteView, room: int) -> list[str]:
    """The suite's paragraphs, in about `room` bytes. Earlier sections get the most of that."""
    blocks = [f"## {prose(view.name)}", f"**{prose(view.headline)}**"]
    closing = list(_closing(view))
    room -= bytes_of(*blocks, *closing)
    for position, (title, groups) in enumerate(view.sections.items(), 1):
        share = room if position == len(view.sections) else room * 2 // 3
        section = [f"### {title}", *_fitting(groups, share - _ROOM_FOR_A_NOTICE)]
        blocks += section
        room -= bytes_of(*section)
    return [*blocks, *closing]


def _fitting(groups: list[FailureGroup], room: int) -> Iterator[str]:
    for position, group in enumerate(groups):
        blocks = list(_group(group))
        room -= bytes_of(*blocks)
        if room < 0 or position == _GROUPS_OF_A_SECTION:
            yield f"_And {counted(size_of(groups[position:]), 'more test')}; {_ELSEWHERE}._"
            return
        yield from blocks


def _group(group: FailureGroup) -> Iterator[str]:
    yield f"**{prose(group.heading)}**"
    lines = group.first_tests(_TESTS_OF_A_GROUP)
    yield code_block([*lines, "", *group.excerpt] if group.excerpt else lines)
    yield from map(prose, group.notes)


def _closing(view: SuiteView) -> Iterator[str]:
    headers, rows = view.counts
    if rows:
        yield "### Counts"
        yield table(headers, [list(map(prose, row)) for row in rows])
        yield from filter(None, [prose(view.passing)])
    if notes := list(view.notes):
        yield bullets(map(prose, notes))
    yield code_block([view.command], "sh")
