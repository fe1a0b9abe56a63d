from xml.etree import ElementTree

from paddle_matrix.report import junit
from paddle_matrix.results.evidence import Failure
from tests.support.records import HOSTILE, cell, overview_of


def test_it_is_valid_whatever_was_printed_and_fails_only_the_unexpected(tmp_path):
    failure = Failure(exception="ValueError", message=HOSTILE)
    cells = [
        cell("1.5.2", "not-run", scenario=HOSTILE, reason=HOSTILE),
        cell("1.6.1", "error", scenario=HOSTILE, failure=failure),
        cell("1.7.2", "error", scenario=HOSTILE, failure=failure, unexpected="pass"),
        cell("1.8.5", "pass", scenario=HOSTILE),
    ]
    root = ElementTree.fromstring(junit.render(overview_of(tmp_path, *cells)).encode())
    assert root.attrib == {"name": "paddle-matrix", "tests": "4", "failures": "1", "errors": "0"}
    assert root.find("testsuite").get("skipped") == "1"
    children = [[child.tag for child in case] for case in root.iter("testcase")]
    assert children == [["skipped"], ["system-out"], ["failure"], []]
    assert "<script>alert(1)</script>" in root.find(".//failure").text
