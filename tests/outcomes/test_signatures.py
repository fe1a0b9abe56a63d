import pytest

from paddle_matrix.logs.stacks import OUTSIDE_PADDLE
from paddle_matrix.outcomes.signatures import Signature, Strictness, common_ground, group_failures
from paddle_matrix.results.evidence import Failure
from tests.support.records import cell


def same_failure(one, other, same_release=False):
    first = cell("1.0", "error", failure=one)
    return Signature.of(first).matches(
        cell("1.0" if same_release else "2.0", "error", failure=other)
    )


def at(location, message="", exception="EnforceNotMet", **more):
    return Failure(exception=exception, location=location, message=message, **more)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (at("bn.cc:381"), at("bn.cc:467", "No Output found", "RuntimeError"), True),
        (
            at("a.h:30", "Tensor holds int at 0x7f00aa12"),
            at("a.h:33", "Tensor holds int. [Hint: x]"),
            True,
        ),
        (
            at(None, "index 140234123456 is bad", "IndexError"),
            at(None, "index -7 is bad", "IndexError"),
            True,
        ),
        (
            at(None, "__init__() got a keyword 'b'", "TypeError"),
            at(None, "Linear.__init__() got a keyword 'b'. Did you mean 'bias'?", "TypeError"),
            True,
        ),
        (at("a.cc:1", "rank is wrong"), at("a.cc:9", "channels do not divide groups"), False),
        (at("a.cc:1", "bad"), at("b.cc:1", "bad"), False),
        (at("a.h:1", operator="mul"), at("a.h:1", operator="add"), False),
        (at(None, "bad", "ValueError"), at(None, "bad", "TypeError"), False),
        (at(None, "", "SIGSEGV"), at(None, "", "SIGABRT"), False),
    ],
)
def test_equal_failures(one, other, same):
    assert same_failure(one, other) is same
    assert same_failure(other, one) is same


def test_within_a_release_another_line_is_another_check():
    assert not same_failure(at("bn.cc:445"), at("bn.cc:447"), same_release=True)


def test_one_assertion_is_one_failure_whatever_numbers_it_shows():
    cells = [
        cell(release, "wrong-result", failure=at(None, message, script_code=code))
        for release, message, code in [
            ("1.0", "nan", "assert a"),
            ("2.0", "3", "assert a"),
            ("3.0", "3", "assert b"),
        ]
    ]
    assert group_failures(cells) == [cells[:2], cells[2:]]


def test_a_group_claims_only_what_holds_for_all_of_it():
    shared = common_ground(
        [at("bn.cc:381", operator="bn"), at("bn.cc:467", exception="RuntimeError", operator="bn")]
    )
    assert shared == Failure(operator="bn", location="bn.cc")


@pytest.mark.parametrize(
    ("outcome", "one", "other", "same"),
    [
        ("crash", ("f(x)", "phi::Gather"), ("f(x)", "phi::Gather"), True),
        ("crash", ("f(x)", "phi::Gather"), ("f(x)", "phi::Scatter"), False),
        ("crash", ("f(x)", "phi::Gather"), ("g(x)", "phi::Gather"), False),
        ("crash", ("f(x)", "phi::Gather"), ("f(x)", OUTSIDE_PADDLE), False),
        ("crash", ("f(x)", "string_at"), ("f(x)", OUTSIDE_PADDLE), True),
        ("crash", ("f(x)", "phi::Gather"), (None, None), True),  # as format 1 stored it
        ("timeout", ("while True:", None), ("n += 1", None), True),
    ],
)
def test_crashes_are_the_same_only_at_one_line_and_function(outcome, one, other, same):
    first, second = (
        cell(
            "2.6.2", outcome, failure=Failure(exception="SIGSEGV", script_code=code, function=name)
        )
        for code, name in (one, other)
    )
    assert Signature.of(first).matches(second) is Signature.of(second).matches(first) is same


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (at("a.h:9", "X = [8, 105], Y = [840]"), at("a.h:9", "X = [2, 2, 1], Y = [-1]"), True),
        (at("a.h:9", "conv2d_3.tmp_0 is empty"), at("a.h:9", "fc_0.w_0@GRAD is empty"), True),
        (at("a.h:9", "it holds int32"), at("a.h:9", "it holds int64"), False),
        (at("a.h:9", "X is empty"), at("a.h:9", "Y is empty"), False),
        (at("a.h:9"), at("a.h:10"), False),
        (
            at("a.h:9", cause="ValueError: worker(1)"),
            at("a.h:9", cause="ValueError: worker(0)"),
            True,
        ),
        (at("a.h:9", cause="ValueError: x"), at("a.h:9", cause="NotImplementedError: x"), False),
        (at("a.h:9", operator="mul"), at("a.h:9", operator="mul_grad"), False),
        (at("a.h:9", operator="mul"), at("a.h:9"), False),
    ],
)
def test_a_reduced_failure_may_differ_in_sizes_and_generated_names_alone(one, other, same):
    original, reduced = (cell("1.0", "error", failure=failure) for failure in (one, other))
    assert Signature.of(original).matches(reduced, Strictness.REDUCED) == same


def test_a_crash_at_exit_is_not_reduced_to_one_on_the_way():
    at_exit, on_the_way = (
        cell("1.0", "crash", failure=Failure(exception="SIGSEGV", at_exit=flag))
        for flag in (True, False)
    )
    assert Signature.of(at_exit).matches(at_exit, Strictness.REDUCED)
    assert not Signature.of(at_exit).matches(on_the_way, Strictness.REDUCED)


@pytest.mark.parametrize(
    ("quoted", "matches"),
    [
        (Failure(exception="AssertionError", message="1 != 3", script_code="assert a == b"), True),
        (Failure(exception="AssertionError"), True),
        (Failure(exception="AssertionError", script_code="assert c"), False),
        (Failure(exception="ValueError", script_code="assert a == b"), False),
    ],
)
def test_a_quoted_assertion_is_known_by_its_line(quoted, matches):
    seen = Failure(exception="AssertionError", message="1 != 2", script_code="assert a == b")
    ran = cell("2.4.2", "wrong-result", failure=seen)
    assert Signature(quoted).matches(ran, Strictness.AS_QUOTED) is matches


@pytest.mark.parametrize(("kernel", "matches"), [("pool2d", True), ("conv2d", False)])
def test_another_operators_missing_kernel_is_not_the_quoted_one(kernel, matches):
    message = "(NotFound) The kernel with key (CPU, float16) of kernel `{}` is not registered."
    quoted = Failure(exception="RuntimeError", message=message.format("pool2d"))
    seen = quoted.revised(message=message.format(kernel), location="kernel_factory.cc:390")
    ran = cell("3.3.1", "error", failure=seen)
    assert Signature(quoted).matches(ran, Strictness.AS_QUOTED) is matches
