"""junit.xml. A script's case fails when it differs from its expectation."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from paddle_matrix.outcomes.signatures import describe_outcome
from paddle_matrix.report.descriptions import describe_surprise, excerpt
from paddle_matrix.report.differences import side_by_side
from paddle_matrix.report.overview import Overview, Row, label
from paddle_matrix.results.model import Cell, Finding
from paddle_matrix.text import printable
from paddle_matrix.vocabulary import Outcome


def render(overview: Overview) -> str:
    root = Element("testsuites", name="paddle-matrix")
    root.extend(_suite(row, overview) for row in overview.rows if not row.script.suite)
    root.extend(_pytest_suites(overview))
    _count(root)
    del root.attrib["skipped"]  # which the schema of Jenkins allows only on a suite
    indent(root)
    # XML cannot hold control characters, even escaped.
    return printable(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n')


def _suite(row: Row, overview: Overview) -> Element:
    suite = Element("testsuite", name=printable(str(row.script.name)))
    properties = SubElement(suite, "properties")
    SubElement(properties, "property", name="verdict", value=row.finding.verdict.value)
    SubElement(properties, "property", name="summary", value=printable(row.finding.summary))
    if row.reproduction:
        SubElement(properties, "property", name="reported-bug", value=row.reproduction.answer)
    if any(cell.ran_locally for cell in row.current):
        SubElement(properties, "property", name="runtime", value="local")
    if row.finding.axis:
        SubElement(properties, "property", name="axis", value=row.finding.axis)
    suite.extend(_case(cell, overview.name(cell)) for cell in row.cells.values())
    if differences := row.finding.differences:
        SubElement(suite, "system-out").text = printable("\n".join(side_by_side(differences)))
    _count(suite)
    return suite


def _case(cell: Cell, column: str) -> Element:
    name = printable(".".join(cell.name))
    case = Element("testcase", classname=name, name=column, time=f"{cell.seconds or 0:.3f}")
    details = printable("\n".join([describe_outcome(cell.outcome, cell.failure), *excerpt([cell])]))
    if cell.outcome is Outcome.NOT_RUN or cell.stale:
        reason = "The script has changed since it ran." if cell.stale else cell.reason
        SubElement(case, "skipped", message=printable(reason or ""))
    elif cell.unexpected:
        message = printable(describe_surprise(cell))
        kind, text = ("unexpected", message) if cell.instead else (label(cell), details)
        SubElement(case, "failure", type=kind, message=message).text = text
    elif cell.unchecked:
        SubElement(case, "skipped", message=cell.unchecked.reason).text = details
    elif cell.outcome is not Outcome.PASS:
        SubElement(case, "system-out").text = details
    return case


def _pytest_suites(overview: Overview) -> list[Element]:
    """A `testsuite` for each suite in each column, with the cases that pytest would write."""
    suites: dict[str, Element] = {}
    for row in (row for row in overview.all_rows if row.script.suite):
        rules = row.script.suite.settings.expect if row.script.suite else ()
        cells = row.cells.values()
        for cell in (c for c in cells if not c.is_collector or c.outcome is not Outcome.PASS):
            name = printable(f"{cell.scenario} on {overview.name(cell)}")
            if name not in suites:
                suites[name] = Element("testsuite", name=name)
                if cell.ran_locally:
                    properties = SubElement(suites[name], "properties")
                    SubElement(properties, "property", name="runtime", value="local")
            suite = suites[name]
            is_covered = any(r.is_about(cell.test or "") and r.covers(cell.column) for r in rules)
            suite.append(_test_case(cell, name, row.finding, is_covered))
    for suite in suites.values():
        _count(suite)
    return list(suites.values())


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


def _count(element: Element) -> None:
    tags = Counter(child.tag for child in element.iter())
    totals = {
        "tests": tags["testcase"],
        "failures": tags["failure"],
        "errors": tags["error"],
        "skipped": tags["skipped"],
    }
    element.attrib.update({key: str(value) for key, value in totals.items()})
