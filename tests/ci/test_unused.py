"""Why a suite that matrix.yaml names has no result."""

from paddle_matrix import api
from paddle_matrix.ci.unused import Coverage
from paddle_matrix.session.request import read_request


def test_a_suite_that_was_planned_with_a_shared_pytest_is_not_said_to_match_nothing(
    product, stand_in, index
):
    index.published["pytest"] = {"7.4.4": ["3.7", "3.10"], "8.3.0": ["3.10"]}
    product.write("matrix.yaml", "paddle: [2.4.2, 2.5.0]\ndevices: cpu\nsuites: [{path: lib}]")
    product.write("lib/test_a.py", "")
    request = read_request([], api.Options(strict_axes=True), api.Monitor())
    plan, matrix = request.plan(api.Monitor()), request.project.matrix
    *_, gap = Coverage(request.scripts, plan, request.planner, matrix, request.options).gaps([])
    assert str(gap).startswith("The suite lib ran nowhere. Every test was skipped")
