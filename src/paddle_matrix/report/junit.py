"""junit.xml. A script's case fails when it differs from its expectation."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from paddle_matrix.outcomes.signatures import describe_outcome
from paddle_matrix.report.descriptions import describe_surprise, excerpt
from paddle_matrix.report.differences import side_by_side
from paddle_matrix.report.overview import Overview, Row, label
from paddle_matrix.results.cell import Cell
from paddle_matrix.text import printable
from paddle_matrix.vocabulary import Outcome


def render(overview: Overview) -> str:
    root = Element("testsuites", name="paddle-matrix")
    root.extend(_script(row, overview) for row in overview.rows if not row.part.lays_out_its_rows)
    root.extend(element for part in overview.parts for element in part.junit_elements(overview))
    for element in (*root, root):
        _count(element)
    del root.attrib["skipped"]  # which the schema of Jenkins allows only on a suite
    indent(root)
    # XML cannot hold control characters, even escaped.
    return printable(f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n')


def _script(row: Row, overview: Overview) -> Element:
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


def _count(element: Element) -> None:
    tags = Counter(child.tag for child in element.iter())
    element.set("tests", str(tags["testcase"]))
    element.set("failures", str(tags["failure"]))
    element.set("errors", str(tags["error"]))
    element.set("skipped", str(tags["skipped"]))
