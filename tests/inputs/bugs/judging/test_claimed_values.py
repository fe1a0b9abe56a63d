"""A report's quoted output, held against what each line of its script has printed."""

import pytest

from paddle_matrix.inputs.bugs.judging.claimed_values import Match, read_output
from paddle_matrix.inputs.bugs.judging.quoted_output import Output, printed_lines
from paddle_matrix.results.bug_reports import Claim, Explanation, PastedReport, Quote
from tests.support.records import printout

MATRIX = "Tensor(shape=[1, 2], dtype=float32, place=Place(cpu), stop_gradient=True, [[5., 6.]])"


def match(quotes, *runs):
    pasted = PastedReport(said=Explanation(), claim=Claim(quotes=quotes))
    return read_output(pasted, Output(printed_lines([printout(run) for run in runs], ""))).match


def lines(*texts):
    return [Quote(text=text, role="got", is_line=True) for text in texts]


@pytest.mark.parametrize(
    ("got", "expected", "wanted"),
    [
        ("[1, 2]", "[2, 1]", Match.SAME),
        ("[2, 1]", "[1, 2]", Match.EXPECTED),
        ("[2, 1]", "[2]", Match.NEITHER),
    ],
)
def test_a_shape_in_a_sentence_is_held_against_a_tensors_shape(got, expected, wanted):
    shapes = {"got": got, "expected": expected}
    quotes = [Quote(text=text, role=role, is_shape=True) for role, text in shapes.items()]
    assert match(quotes, MATRIX) is wanted


@pytest.mark.parametrize(
    ("quoted", "first", "second", "wanted"),
    [
        ("[nan 0.5]", "[nan 0.25]", "[nan 0.75]", Match.SAME),
        ("[nan 0.5]", "[0.1 0.25]", "[0.3 0.75]", Match.OTHER),
        ("[0.1 0.5 0.7]", "[0.1 0.25]", "[0.3 0.75]", Match.OTHER),
        ("[0.1 0.25]", "[0.1 0.25]", "[0.3 0.75]", Match.UNCLEAR),
        ("True", "True", "False", Match.UNCLEAR),
        ("float32", "0.25", "0.75", Match.UNCLEAR),
    ],
)
def test_of_random_values_only_a_nan_and_the_layout_tell(quoted, first, second, wanted):
    assert match(lines(quoted), first, second) is wanted


@pytest.mark.parametrize(("printed", "wanted"), [("-0.0", Match.SAME), ("0.0", Match.NEARLY)])
def test_the_sign_of_a_zero_counts(printed, wanted):
    assert match(lines("-0.0"), printed) is wanted


@pytest.mark.parametrize(("printed", "wanted"), [("1.5", Match.SAME), ("2.5", Match.OTHER)])
def test_a_line_that_is_quoted_twice_counts_once(printed, wanted):
    assert match(lines("1.5", "1.5"), printed) is wanted
