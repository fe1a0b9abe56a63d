"""The suites' part of the reports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from paddle_matrix.config.header import Expectation
from paddle_matrix.inputs.suites.showing.suite_views import (
    FailureGroup,
    SuiteView,
    size_of,
    suite_views,
)
from paddle_matrix.outcomes.signatures import describe_outcome
from paddle_matrix.report.descriptions import (
    as_argument,
    command_line,
    describe_surprise,
    excerpt,
    rerun_options,
)
from paddle_matrix.report.input_parts import ReportPart, ReportSection
from paddle_matrix.report.markup import (
    ELSEWHERE,
    bullets,
    bytes_of,
    code_block,
    first_that_fit,
    prose,
    table,
)
from paddle_matrix.report.overview import Overview, Row, label
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.text import counted, printable
from paddle_matrix.vocabulary import Outcome

_TESTS_OF_A_GROUP = 20
_GROUPS_OF_A_SECTION = 30
_ROOM_FOR_A_NOTICE = 200


class SuitesPart(ReportPart):
    lays_out_its_rows = True

    def owns(self, script: ScriptInfo) -> bool:
        return script.suite is not None

    def hides(self, row: Row) -> bool:
        """A test that fails nowhere, as expected, is only counted."""
        return not (row.failures or row.unexpected)

    def expectations(self, row: Row) -> Sequence[Expectation]:
        suite = row.script.suite
        return suite.settings.expect if suite and not row.is_unchecked else ()

    def rerun_command(self, script: ScriptInfo, cells: Sequence[Cell]) -> str:
        assert script.suite
        settings = script.suite.settings
        project = [as_argument(script.path or script.scenario)] if settings.path else []
        words = ["paddle-matrix", "test", *project, *rerun_options(script, cells)]
        needs = {
            "--extra": settings.extras,
            "--group": settings.groups,
            "-r": settings.requirements,
        }
        words += (word for flag, names in needs.items() for name in names for word in (flag, name))
        arguments = list(settings.args)
        if script.suite.is_for_one_test and settings.path and cells and cells[0].test:
            arguments.append(cells[0].test)
        return command_line([*words, "--", *arguments] if arguments else words)

    def sections(self, overview: Overview) -> list[ReportSection]:
        return [SuiteSection(view) for view in suite_views(overview)]

    def junit_elements(self, overview: Overview) -> list[Element]:
        """A `testsuite` for each suite in each column, with the cases that pytest would write."""
        suites: dict[str, Element] = {}
        for row in overview.all_rows:
            if not row.script.suite:
                continue
            rules = row.script.suite.settings.expect
            cells = row.cells.values()
            for cell in (c for c in cells if not c.is_collector or c.outcome is not Outcome.PASS):
                name = printable(f"{cell.scenario} on {overview.name(cell)}")
                if name not in suites:
                    suites[name] = Element("testsuite", name=name)
                    if cell.ran_locally:
                        properties = SubElement(suites[name], "properties")
                        SubElement(properties, "property", name="runtime", value="local")
                own = (rule for rule in rules if rule.is_about(cell.test or ""))
                is_covered = any(rule.covers(cell.column) for rule in own)
                suites[name].append(_test_case(cell, name, row.finding, is_covered))
        return list(suites.values())


@dataclass(frozen=True)
class SuiteSection(ReportSection):
    view: SuiteView
    template = Path(__file__).with_name("section.html")

    @property
    def scenarios(self) -> list[str]:
        return [self.view.name]

    def markdown(self, room: int) -> list[str]:
        """Earlier titles get the most of the room."""
        view = self.view
        blocks = [f"## {prose(view.name)}", f"**{prose(view.headline)}**"]
        closing = list(_closing(view))
        room -= bytes_of(*blocks, *closing)
        for position, (title, groups) in enumerate(view.sections.items(), 1):
            share = room if position == len(view.sections) else room * 2 // 3
            section = [f"### {title}", *_first_groups(groups, share - _ROOM_FOR_A_NOTICE)]
            blocks += section
            room -= bytes_of(*section)
        return [*blocks, *closing]


def _first_groups(groups: Sequence[FailureGroup], room: int) -> Iterator[str]:
    rendered = (list(_group(group)) for group in groups[:_GROUPS_OF_A_SECTION])
    kept = first_that_fit(rendered, lambda blocks: bytes_of(*blocks), room)
    yield from (block for blocks in kept for block in blocks)
    if rest := groups[len(kept) :]:
        yield f"_And {counted(size_of(rest), 'more test')}; {ELSEWHERE}._"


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


def _test_case(cell: Cell, suite: str, finding: Finding, has_expectation: bool) -> Element:
    """A test fails as it does under pytest, unless an expectation says that it should."""
    name, time = printable(cell.test or cell.scenario), f"{cell.seconds or 0:.3f}"
    case = Element("testcase", classname=suite, name=name, time=time)
    said = printable(describe_outcome(cell.outcome, cell.failure))
    details = printable("\n".join([said, *excerpt([cell]), *cell.notes, finding.summary]))
    if cell.stale:
        SubElement(case, "skipped", message="The project has changed since it ran.")
    elif cell.outcome is Outcome.NOT_RUN:
        kind = {"type": "pytest.xfail"} if cell.test_status == "xfailed" else {}
        SubElement(case, "skipped", kind, message=printable(cell.reason or ""))
    elif cell.unexpected or (cell.outcome is not Outcome.PASS and not has_expectation):
        message = printable(describe_surprise(cell)) if cell.unexpected else said
        tag = "error" if cell.test_status == "error" else "failure"
        SubElement(case, tag, type=label(cell), message=message).text = details
    elif cell.outcome is not Outcome.PASS:
        SubElement(case, "system-out").text = details
    return case
