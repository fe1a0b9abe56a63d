"""Claims that are no quoted value: a script's own check, a duration, a warning, a signal."""

from types import SimpleNamespace

import pytest

from paddle_matrix.inputs.bugs.judging.judgement import judge_columns
from paddle_matrix.inputs.bugs.reading.reports import read_report
from paddle_matrix.results.evidence import Failure
from paddle_matrix.results.printouts import Experiment, Origin, Printout
from tests.support.records import cell

RELEASES = ("3.2.2", "3.3.0", "3.3.1")
HEAD = "import numpy as np, paddle, time, torch\na = np.ones(2)\nout = paddle.to_tensor(a).sum()\n"


def run(code, texts, **fields):
    """A run in which the last lines of the code print one of the texts each."""
    lines = list(enumerate(code.rstrip().split("\n"), 1))[-len(texts) :]
    origins = [Origin(file="repro.py", line=number, code=line) for number, line in lines]
    return Printout(origins=origins, pieces=[(n, f"{t}\n") for n, t in enumerate(texts)], **fields)


@pytest.fixture
def statuses(product):
    def statuses(words, code, printed=((),) * 3, logs=("",) * 3, cells=None):
        text = f"{words}\n```python\n{HEAD}{code}\n```"
        report = read_report(product.write("issue.md", text), product.folder)[0].report
        runs = {
            release: [run(report.code, texts)] if texts else []
            for release, texts in zip(RELEASES, printed, strict=True)
        }
        for own in runs.values() if "time." in code else ():
            texts = [text.strip() + "1" for _, text in own[0].pieces]
            own.append(run(report.code, texts, experiment=Experiment("moved"), read_clock=True))
        folder = SimpleNamespace(
            read_printouts=lambda cell: runs[cell.paddle],
            read_log=lambda cell: logs[RELEASES.index(cell.paddle)],
        )
        cells = cells or [cell(release, "pass") for release in RELEASES]
        judged = judge_columns([(report, cells)], folder).by_column
        return " ".join(judged[each.column].status for each in cells)

    return statuses


@pytest.mark.parametrize(
    ("code", "printed", "wanted"),
    [
        (
            "print(abs(out.item() - a.sum() * np.e))",
            ["0.5", "1e-4", "1e-8"],
            "present unknown absent",
        ),
        (
            "print(np.allclose(out.numpy(), np.sum(a)))",
            ["False"] * 2 + ["True"],
            "present present absent",
        ),
        ("print(np.allclose(out.numpy(), np.sum(a)))", ["True"] * 3, "absent absent absent"),
        (
            "print(f'{out} and {np.sum(a)}')",
            ["1.0 and 2.0", "2.0 and 2.0", ""],
            "present absent unknown",
        ),
        (
            "print(out.tolist())\nprint(torch.ones(2) / 3)",
            [
                f"{ours}\ntensor([0.3333, 0.3333])"
                for ours in ("[0.5, 0.5]", "[0.5]", "[0.33333334, 0.33333334]")
            ],
            "present unknown absent",
        ),
        # What their own release gets right is not their complaint.
        ("print(out.item() - np.sum(a))", ["0.0", "0.0", "0.5"], "unknown absent unknown"),
        # An input is no reference, and neither is NumPy's look at Paddle's result.
        ("print(a)\nprint(out)", ["[1. 1.]\n[2. 2.]"] * 3, "unknown unknown unknown"),
        ("print(out)\nprint(np.abs(out.numpy()))", ["-2.5\n2.5"] * 3, "unknown unknown unknown"),
    ],
)
def test_a_script_that_compares_paddle_with_another_library(statuses, code, printed, wanted):
    assert statuses("paddle 3.2.2", code, [text.split("\n") for text in printed]) == wanted


@pytest.mark.parametrize(
    ("words", "printed", "wanted"),
    [
        (
            "It is slow.",
            ["paddle 0.9|numpy 0.1", "paddle 0.16|numpy 0.1", "paddle 0.1|numpy 0.1"],
            "present unknown absent",
        ),
        ("It is slow.", ["paddle 0.1|numpy 0.9"] * 3, "unknown unknown unknown"),
        ("It is slow on my GPU.", ["paddle 0.9|numpy 0.1"] * 3, "unknown unknown unknown"),
        (
            "It is slow.",
            ["load 0.1|took 0.9", "load 0.1|took 0.8", "load 0.1|took 0.2"],
            "present present absent",
        ),
        ("It is slow, and prints 0.9", ["load 0.1|took 0.9"] * 3, "unknown unknown unknown"),
        (
            "It is slow.\n```\nnew 4.2\nold 0.3\n```",
            ["new 0.9|old 0.1", "new 0.1|old 0.1", "new 0.1|old 0.9"],
            "present absent absent",
        ),
    ],
)
def test_a_claim_of_speed_is_timed(statuses, words, printed, wanted):
    code = "print(time.time())\nprint(time.time())"
    assert statuses(f"paddle 3.2.2. {words}", code, [t.split("|") for t in printed]) == wanted


def test_a_warning_is_looked_for_in_the_log(statuses):
    words = "paddle 3.2.2 gives a warning:\n\nUserWarning: Axis 3 is ignored for a scalar\n"
    logs = (
        "a.py:3: UserWarning: Axis 1 is ignored for a scalar",
        "No ccache",
        "Axis is ignord for a scalar",
    )
    assert statuses(words, "print(out)", logs=logs) == "present absent present"


@pytest.mark.parametrize(
    ("words", "wanted"),
    [("paddle 3.2.2", "present absent absent"), ("paddle 3.3.0", "unknown unknown unknown")],
)
def test_a_signal_on_their_release_is_the_bug_whatever_their_words(statuses, words, wanted):
    cells = [cell(RELEASES[0], "crash", failure=Failure(exception="SIGFPE"))]
    cells += (cell(release, "pass") for release in RELEASES[1:])
    assert statuses(f"{words}: see the picture.", "print(out)", cells=cells) == wanted


def test_a_crash_that_gives_way_to_a_complaint_is_not_gone(statuses):
    cells = [cell(RELEASES[0], "crash", failure=Failure(exception="SIGSEGV"))]
    cells += (cell(release, "pass") for release in RELEASES[1:])
    logs = (*["Intel MKL ERROR: Parameter 4 was incorrect on entry to SGETRF."] * 2, "")
    found = statuses("paddle 3.2.2 gives a segfault", "print(out)", logs=logs, cells=cells)
    assert found == "present unknown absent"


def test_of_two_labelled_outputs_only_the_lines_that_differ_are_the_claim(statuses):
    words = "At work:\n\nsum: 2.5\nslope: 4.5\n\nHere, on paddle 3.2.2:\n\nsum: 2.5\nno slope\n"
    code = "try:\n    print('slope:', out.grad)\nexcept Exception:\n    print('no slope')"
    printed = [["sum: 2.5", "no slope"], ["sum: 2.5", "slope: 4.5"], ["sum: 2.5", "slope: 0.5"]]
    assert statuses(words, code, printed) == "present absent unknown"


@pytest.mark.parametrize(
    ("words", "comments", "wanted"),
    [
        ("", ("# 3.0, expected nan", "# 0.0, expected nan"), "present present absent"),
        (
            "| paddle | torch |\n|--|--|\n| 3.0 | nan |\n| 0.0 | nan |",
            ("", ""),
            "present unknown absent",
        ),
        ("```\n3.0\n0.0\n```\nBoth should be nan", ("", ""), "present unknown absent"),
    ],
)
@pytest.mark.parametrize("halfway", [["nan", "0.0"], ["3.0", "nan"]])
def test_of_two_wrong_values_both_have_to_be_mended(statuses, words, comments, halfway, wanted):
    code = "print(out.max())  {}\nprint(out.min())  {}".format(*comments)
    printed = [["3.0", "0.0"], halfway, ["nan", "nan"]]
    assert statuses(f"paddle 3.2.2\n\n{words}", code, printed) == wanted


@pytest.mark.parametrize(
    ("words", "remark", "wanted"),
    [
        ("", "# this one too", "present unknown absent"),
        ("", "# 同样的问题", "present unknown absent"),
        ("The same goes for pow.", "", "present unknown absent"),
        ("", "# for comparison", "present absent absent"),
    ],
)
def test_a_second_result_that_is_likened_to_the_bug_has_to_change_too(
    statuses, words, remark, wanted
):
    code = f"print(out.clip(2.5))  # got 2, expected 2.5\nprint(out.pow(0.5))  {remark}"
    printed = [["2", "1"], ["2.5", "1"], ["2.5", "1.414"]]
    assert statuses(f"paddle 3.2.2. {words}", code, printed) == wanted


@pytest.mark.parametrize("half_mended", [["nan", "2"], ["3.0", "1"]])
def test_two_statements_may_each_have_their_values_in_a_comment(statuses, half_mended):
    code = "print(out.max())  # 3.0, expected nan\nprint(out.argmax())  # 2, expected 1"
    printed = [["3.0", "2"], half_mended, ["nan", "1"]]
    assert statuses("# NaN is dropped\npaddle 3.2.2", code, printed) == "present present absent"


def test_a_wrong_value_that_is_the_right_one_of_another_line_is_not_mended(statuses):
    words = "paddle 3.2.2\n```\nnan\n3.0\n```\nlogsumexp is to be infinite. For max I expected nan."
    code = "print(out.logsumexp())\nprint(out.max())"
    printed = [["nan", "3.0"], ["nan", "3.0"], ["nan", "nan"]]
    assert statuses(words, code, printed) == "present present unknown"


def test_a_verdict_that_the_script_prints_may_be_quoted_in_a_sentence(statuses):
    code = "if out == 2:\n    print('OK')\nelse:\n    print('FAILED')"
    printed = [["FAILED"], ["OK"], ["OK"]]
    assert (
        statuses("On paddle 3.2.2 this prints FAILED for me", code, printed)
        == "present absent absent"
    )


def test_a_count_of_mismatches_is_a_check(statuses):
    code = "print((out.numpy() != np.sum(a)).sum())"
    assert statuses("paddle 3.2.2", code, [["33"], ["2"], ["0"]]) == "present present absent"


def test_an_error_that_the_script_catches_and_labels_is_output(statuses):
    code = "try:\n    print(out.mean())\nexcept Exception as error:\n    print('failed:', error)"
    words = "paddle 3.2.2\n```\nfailed: it must not be empty\n```\nI expect nan"
    printed = [["failed: it must not be empty"]] * 2 + [["nan"]]
    assert statuses(words, code, printed) == "present present absent"


def test_durations_of_a_script_that_then_fails_are_not_compared_as_values(statuses):
    code = "print('paddle', time.time() - 1)\nprint('numpy', time.time() - 1)"
    cells = [cell(release, "error", failure=Failure(exception="KeyError")) for release in RELEASES]
    printed = [["paddle 0.25", "numpy 0.5"]] * 3
    assert statuses("It is odd.", code, printed, cells=cells) == "unknown unknown unknown"
