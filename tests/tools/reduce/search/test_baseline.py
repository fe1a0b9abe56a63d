"""What the original teaches, and so what its shortest version keeps. Paddle is made up."""

import pytest

from paddle_matrix.errors import InputError
from paddle_matrix.vocabulary import ADAPTATIONS

NOISE = "print(paddle.ones([5]).shape)\n"
RELU = "got = paddle.relu(paddle.to_tensor([-1.0])).numpy()\n"


def code_of(found):
    assert found.confirmed
    assert "As for the original" not in found.text  # none of these needs an adaptation
    code = "\n".join(line for line in found.text.splitlines() if line and line[0] != "#")
    assert "[5]" not in code
    return code


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ("paddle.concat([paddle.ones([1, 2]), paddle.ones([1, 2])], 1)", "paddle.concat("),
        ("paddle.ones([1, 2]).astype('float64')", ".astype("),
    ],
    ids=["shape", "dtype"],
)
def test_the_cause_of_an_error_stays_but_not_what_passes_it_on(reduce, mistake, cause):
    code = code_of(reduce(f"{NOISE}x = {mistake}\npaddle.matmul(x * 2, paddle.ones([2, 1]))"))
    assert (cause in code, "* 2" in code) == (True, False)


def test_an_assertion_still_passes_on_the_control(reduce):
    found = reduce(f"{NOISE}{RELU}assert got[0] == 0", control="3.3.1")
    assert ("relu" in code_of(found), found.control) == (True, "3.3.1 CPU")


def test_output_goes_on_differing(reduce):
    found = reduce(f"{NOISE}{RELU}print(got)", control="3.3.1")
    assert ("relu" in code_of(found), found.outcome) == (True, "the values changed")


@pytest.mark.parametrize("check", ["assert got[0] == 0", "if got[0] != 0:\n    exit(4)"])
def test_without_a_control_a_check_stays_with_what_decides_it(reduce, check):
    found = reduce(NOISE + RELU + check)
    assert code_of(found).endswith(RELU + check)
    assert "--control" in found.notes[0]


@pytest.mark.parametrize(
    ("later", "keeps_training"), [("", True), ("weights.numpy().fill(3)", False)]
)
def test_training_goes_only_if_a_later_call_sets_what_is_checked(reduce, later, keeps_training):
    code = f"""
        weights = paddle.ones([1])
        for step in range(2):
            paddle.relu(weights)
        {later}
        got = weights.numpy().copy()
        assert got[0] == 0
    """
    assert ("relu" in code_of(reduce(code))) == keeps_training


def test_the_adaptation_that_the_original_needs_is_named(reduce):
    found = reduce("x = paddle.ones([1])\nassert x.cuda() is x\npaddle.relu(None)")
    assert ADAPTATIONS["cpu-place"] in found.text.replace("\n#   ", " ")


def test_a_hang_stays_in_its_call(reduce):
    found = reduce("paddle.wait(paddle.ones([0]))", timeout=1)
    assert code_of(found).endswith("paddle.wait(paddle.ones([0]))")
    assert "inside wait" in found.outcome


def test_an_endless_loop_stays_whole(reduce):
    loop = "while paddle.__version__:\n    paddle.CPUPlace"
    found = reduce(loop, timeout=1)
    assert (code_of(found).endswith(loop), "in its loop" in found.outcome) == (True, True)


@pytest.mark.parametrize(
    ("code", "control", "said"),
    [
        ("print(1)", None, "passes on 2.6.2 CPU, so there is nothing to reduce"),
        ("print(1)", "3.3.1", "passes on 2.6.2 CPU, and no difference repeats on 3.3.1 CPU"),
        ("assert paddle.rand().numpy() > 0.5", None, "fails only sometimes"),
        (
            RELU + "assert got[0] == 0 and paddle.rand().numpy() < 0.5",
            "3.3.1",
            "sometimes fails on",
        ),
        ("assert '# ' + 'mark' not in open(__file__).read()  # mark", None, "once it is reformat"),
    ],
    ids=["passes", "is-alike", "is-random", "random-control", "reads-its-source"],
)
def test_what_has_no_steady_symptom_is_refused(reduce, code, control, said):
    with pytest.raises(InputError, match=said):
        reduce(code, control)
