"""What is said of the part of a matrix that did not run, and whether the advice works."""

import pytest

from paddle_matrix import api
from paddle_matrix.ci.unrun import Gap, exclude_line, unrun_cells
from paddle_matrix.ci.workflow import annotations
from paddle_matrix.cli.summaries import finish
from paddle_matrix.planning.gpus import Gpu
from tests.support.records import HOSTILE, cell

V100, H100 = Gpu(0, "GPU-a", "V100", "580.1", "7.0"), Gpu(0, "GPU-b", "H100", "580.1", "9.0")


@pytest.fixture
def run(product, stand_in):
    def run(matrix, header="", card=V100):
        stand_in.cards = [card] if card else []
        product.write("matrix.yaml", matrix)
        product.write(
            "scenarios/bug.py", f"# /// script\n# [tool.paddle-matrix]\n# {header}\n# ///\n"
        )
        return api.run(options=api.Options(strict_axes=True))

    return run


def status(done, *tolerate):
    return finish(done.cells, True, tolerate, done.unused)


@pytest.mark.parametrize(
    ("matrix", "header", "card", "lines"),
    [
        ("paddle: [1.7.2, 2.4.2]", "", V100, []),
        ("paddle: [1.7.2, 2.4.2]", "", H100, ["exclude: [{device: gpu}]"] * 2),
        ("paddle: 2.6.2", "", None, ["exclude: [{device: gpu}]"]),
        ("paddle: [1.7.2, 2.6.2]", "", H100, ["exclude: [{paddle: 1.7.2, device: gpu}]"]),
        ("paddle: [1.7.2, 2.6.2]", 'releases = "<2"', V100, ["exclude: [{paddle: 2.6.2}]"]),
        ("paddle: 2.6.2\ncudnn: [7.3, 8.6]", "", V100, ["exclude: [{cudnn: '7.3'}]"]),
        ("paddle: 2.6.2\ncuda: [10.0, 11.8]", "", V100, ["exclude: [{cuda: '10.0'}]"]),
        ("paddle: 1.7.2", 'devices = ["cpu"]', V100, []),
        ("paddle: 1.7.2\ncudnn: 7.3", 'devices = ["cpu"]', V100, ["exclude: [{cudnn: '7.3'}]"]),
        ("paddle: 1.7.2\ndevices: cpu\ncudnn: 7.3", "", None, []),
        (
            "paddle: 1.7.2\ndevices: [cpu, gpu]\ncudnn: [7.3, 7.6]",
            'devices = ["cpu"]',
            V100,
            ["exclude: [{device: gpu}]"],
        ),
        (
            "paddle: 3.3.1\ndevices: cpu\npython: [3.7, 3.10]",
            "",
            None,
            ["exclude: [{python: '3.7'}]"],
        ),
        (
            "paddle: 3.3.1\ndevices: cpu\npython: '3.10'\npackages: {numpy: [2.2.6, '2.4.*']}",
            "",
            None,
            ["exclude: [{packages: {numpy: 2.4.*}}]"],
        ),
    ],
)
def test_what_ran_nowhere_fails_until_the_line_is_added(run, matrix, header, card, lines):
    done = run(matrix, header, card)
    gaps = [*done.unused, *unrun_cells(done.cells)]
    assert [exclude_line(gap.rules) for gap in gaps] == lines
    assert status(done) == (3 if lines else 0)
    if lines:
        assert status(run(f"{matrix}\n{lines[0]}", header, card)) == 0


def test_a_cudnn_that_gave_way_to_another_build_ran_nowhere(run):
    done = run("paddle: 2.6.2\ncudnn: 8.6", card=H100)
    (gap,) = done.unused
    assert (gap.title, "cuDNN 8.9 took its place" in gap.reason) == (
        "cuDNN 8.6 ran nowhere",
        True,
    )
    assert (status(done), status(done, "unfit-card")) == (3, 0)


def test_an_environment_in_which_others_ran_is_not_to_be_excluded():
    cells = [cell("1.7.2", "pass"), cell("1.7.2", "not-run", scenario="other", reason="No.")]
    (gap,) = unrun_cells(cells)
    assert str(gap) == "Not run on 1.7.2 (CPU), for other. No."


def test_an_annotation_is_one_line_whatever_its_text():
    (line,) = annotations("error", [Gap(HOSTILE + ",%0A", HOSTILE + "%0A")])
    _, command, message = line.split("::", 2)
    assert line.isprintable()
    assert "," not in command
    assert "%0A" not in message


def test_no_more_annotations_are_made_than_github_shows():
    lines = list(annotations("warning", [Gap(f"gap {n}", "No.") for n in range(12)]))
    assert (len(lines), "3 more reasons" in lines[-1]) == (10, True)


def test_a_rule_spares_what_failed_for_another_reason():
    unfit = {"reason": "Too new.", "obstacle": "unfit-card"}
    cells = [
        cell("1.7.2", "pass"),
        cell("1.7.2", "not-run", "7.6", **unfit),
        cell("3.3.1", "not-run", "9.5", reason="No toolkit."),
    ]
    lines = [exclude_line(gap.rules) for gap in unrun_cells(cells)]
    assert lines == ["exclude: [{cudnn: '7.6'}]", "exclude: [{paddle: 3.3.1}]"]


def test_a_run_of_nothing_fails_whatever_is_tolerated_and_gets_no_rule(run):
    done = run("paddle: 1.7.2\ndevices: gpu", card=H100)
    assert status(done, "unfit-card") == 3
    assert [gap.rules for gap in unrun_cells(done.cells)] == [[]]


def test_the_report_says_what_ran_nowhere(run, product):
    run("paddle: [1.7.2, 2.6.2]\ndevices: cpu", 'releases = "<2"')
    api.report()
    assert "- Paddle 2.6.2 ran nowhere. No script" in product.report()


def test_a_script_that_is_left_out_is_a_warning_and_a_suite_a_failure(run, product):
    product.write(
        "scenarios/new.py", '# /// script\n# [tool.paddle-matrix]\n# releases = "3"\n# ///'
    )
    done = run(matrix := "paddle: 1.7.2\ndevices: cpu\n")
    assert ([gap.title for gap in done.unused], status(done)) == (
        ["Scripts that ran nowhere: new"],
        0,
    )
    product.write("lib/test_a.py", "def test_a(): pass")
    done = run(matrix + "suites: [{path: lib, releases: '3'}]")
    assert (done.unused[0].title, status(done)) == ("The suite lib ran nowhere", 3)


@pytest.mark.parametrize(
    "text",
    [
        "import pytest\npytest.importorskip('absent')",
        "import pytest\ndef test_a(): pytest.xfail()",
        "import absent",
    ],
)
def test_a_suite_of_which_no_test_runs_ran_nowhere(docker_product, text):
    matrix = "paddle: [1.5.2, 1.6.1]\ndevices: cpu\nsuites: [{path: lib}]"
    docker_product.write("matrix.yaml", matrix)
    docker_product.write("lib/test_a.py", text)
    said = docker_product("run", "--strict-axes", "--tolerate", "unreachable", status=3).said
    assert "The suite lib ran nowhere. Every test was skipped," in said
    assert "Paddle 1.6.1 ran nowhere. Every test was skipped," in said
    assert "Paddle 1.5.2 ran nowhere" not in said  # its cells give the reason
