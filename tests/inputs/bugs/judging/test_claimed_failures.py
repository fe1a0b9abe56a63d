import pytest

from paddle_matrix.inputs.bugs.judging.claimed_failures import FailureClaim, missing_from_report
from paddle_matrix.results.bug_reports import Claim, Explanation, PastedReport
from paddle_matrix.results.evidence import Failure
from paddle_matrix.results.folder import ResultFolder
from tests.support.records import cell

CODE = "import paddle\na = first()\nb = second(a)\nc = third(b)\n"
WORDS = "The subscript 'ab' does not have the right number of indices for its operand"
CRASH = Failure(exception="SIGSEGV", script_code="b = second(a)")


def error(message=WORDS, exception="ValueError", line=3, **more):
    code = CODE.split("\n")[line - 1]
    return Failure(exception=exception, message=message, script_line=line, script_code=code, **more)


@pytest.mark.parametrize(
    ("theirs", "outcome", "ours", "status"),
    [
        (error(location="a.cc:118"), "error", error(location="a.cc:116"), "present"),
        (error(WORDS.replace("'ab'", "'xyz'")), "error", error(), "present"),
        (
            Failure(
                location="take.cu.h:9",
                message="Assertion failed. Index is outside the size of input rows",
            ),
            "error",
            error("Each index must be less than the size of input dim", location="take.h:70"),
            "present",
        ),
        (
            error(
                "The module 'paddle' which you imported has no attribute 'foo'", "AttributeError"
            ),
            "error",
            error(
                "The module 'paddle' which you imported has no attribute 'bar'", "AttributeError"
            ),
            "unknown",
        ),
        (error(), "error", error("Another thing went wrong", line=2), "unknown"),
        (error(), "error", error("Another thing went wrong"), "unknown"),
        (error(), "error", error("Another thing went wrong", line=4), "absent"),
        (CRASH, "error", error(), "absent"),
        (CRASH, "error", error(line=2), "unknown"),
        (CRASH, "error", error("No kernel for this type", "RuntimeError"), "unknown"),
        (
            CRASH.model_copy(update={"function": "phi::Conv"}),
            "crash",
            CRASH.model_copy(update={"function": "phi::Copy"}),
            "unknown",
        ),
        (
            error("No such file or directory: 'a.npy'", "FileNotFoundError"),
            "error",
            error("No such file or directory: 'a.npy'", "FileNotFoundError"),
            "unknown",
        ),
    ],
)
def test_a_failure_is_held_against_theirs(tmp_path, theirs, outcome, ours, status):
    ran = cell("3.3.1", outcome, failure=ours)
    report = PastedReport(said=Explanation(failure=theirs), code=CODE)
    assert FailureClaim(report, [ran], ResultFolder(tmp_path)).status(ran) == status


@pytest.mark.parametrize(
    ("symptom", "wanted"),
    [
        ("hang", ["absent", "present", "unknown", "unknown"]),
        ("crash", ["absent", "unknown", "present", "absent"]),
        ("no-error", ["present", "unknown", "unknown", "absent"]),
        (None, ["unknown"] * 4),
    ],
)
def test_a_failure_that_is_only_described(tmp_path, symptom, wanted):
    cells = [
        cell("3.0.0", "pass"),
        cell("3.1.0", "timeout", failure=error("", None, line=4)),
        cell("3.2.0", "crash", failure=error("", "SIGSEGV", line=4)),
        cell("3.3.0", "error", failure=error(line=4)),
    ]
    report = PastedReport(said=Explanation(), claim=Claim(symptom=symptom), code=CODE)
    claim = FailureClaim(report, cells, ResultFolder(tmp_path))
    assert list(map(claim.status, cells)) == wanted


LOOP = "def step(x):\n    slow(x)\nfor x in loader:\n    step(x)\nfinish()\n"


@pytest.mark.parametrize(
    ("line", "hardware", "seconds_elsewhere", "status"),
    [
        (5, None, None, "present"),
        (3, None, None, "present"),
        (4, None, None, "unknown"),
        (2, None, None, "unknown"),
        (5, "gpu", None, "unknown"),
        (4, None, 40, "unknown"),
        (4, "gpu", 2, "present"),
    ],
)
def test_code_that_may_only_be_slow_does_not_hang(
    tmp_path, line, hardware, seconds_elsewhere, status
):
    stuck = cell("3.3.1", "timeout", failure=Failure(script_line=line), timeout=60)
    others = [cell("2.6.2", "pass", script_seconds=seconds_elsewhere)] if seconds_elsewhere else []
    claim = Claim(symptom="hang", hardware=hardware)
    report = PastedReport(said=Explanation(), claim=claim, code=LOOP)
    assert FailureClaim(report, [*others, stuck], ResultFolder(tmp_path)).status(stuck) == status


@pytest.mark.parametrize(
    ("size", "status"), [(4, "present"), (4500, "unknown"), ("time.sleep(9)", "unknown")]
)
def test_one_call_hangs_only_on_a_small_input(tmp_path, size, status):
    stuck = cell("3.3.1", "timeout", failure=Failure(script_line=1), timeout=60)
    code = f"svd(randn([{size}, {size}]))"
    report = PastedReport(said=Explanation(), claim=Claim(symptom="hang"), code=code)
    assert FailureClaim(report, [stuck], ResultFolder(tmp_path)).status(stuck) == status


@pytest.mark.parametrize(
    ("words", "line", "status"),
    [
        ("first gives an error", 2, "present"),
        ("it gives an error", 4, "present"),
        ("it gives an error", 2, "unknown"),
    ],
)
def test_an_unnamed_error_is_one_in_the_call_that_they_name_or_in_the_last(
    tmp_path, words, line, status
):
    failure = error(line=line).revised(script_code="a = paddle.first()")
    ran = cell("3.3.1", "error", failure=failure)
    report = PastedReport(said=Explanation(), claim=Claim(symptom="error", words=words), code=CODE)
    assert FailureClaim(report, [ran], ResultFolder(tmp_path)).status(ran) == status


@pytest.mark.parametrize(
    ("theirs", "printed", "status"),
    [
        (error(), f"Caught: {WORDS}", "present"),
        (error(), "All is well", "absent"),
        (error("Wrong"), "Wrong results: 0", "absent"),
    ],
)
def test_their_error_shows_in_a_script_that_catches_and_prints_it(
    tmp_path, theirs, printed, status
):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/run.log").write_text(printed)
    ran = cell("3.3.1", "pass", log="logs/run.log")
    code = "try:\n    first()\nexcept ValueError as error:\n    print(error)\n"
    report = PastedReport(said=Explanation(failure=theirs), code=code)
    assert FailureClaim(report, [ran], ResultFolder(tmp_path)).status(ran) == status


def test_a_module_that_is_not_installed_is_missing_from_the_report():
    failure = error("No module named 'my_model'", "ModuleNotFoundError", foreign="it is not there")
    assert missing_from_report(cell("3.3.1", "error", failure=failure)) == "my_model"
