"""What counts as a difference between two outputs. The tensors are as real releases print them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_matrix.config.header import Tolerance
from paddle_matrix.output.expected_text import contains
from paddle_matrix.output.lines import read_lines
from paddle_matrix.output.tokens import lines_of
from paddle_matrix.results.printouts import Printout
from tests.support.outputs import compared, verdict
from tests.support.records import printout


def tensor(numbers, shape="2", dtype="float32", place="Place(cpu)"):
    heading = f"Tensor(shape=[{shape}], dtype={dtype}, place={place}, stop_gradient=True,"
    return f"{heading}\n       {numbers})"


def old_tensor(numbers, shape="2", dtype="float"):
    heading = f"name generated_var_0, dtype: VarType.FP32 shape: [{shape}] \tlod: {{}}"
    return f"{heading}\n\tdim: {shape}\n\tlayout: NCHW\n\tdtype: {dtype}\n\tdata: {numbers}\n"


def changes(before, after):
    """Each side is a text, or a list of what lines 1, 2… printed. Further runs give the same."""
    return [change.description for change in compared([before], [after]).changes]


COUNT = " ".join(map(str, range(2000)))
OLD_VARIABLE = (
    'name: "x"\ntype {\n  type: LOD_TENSOR\n  lod_tensor {\n    tensor {\n      data_type: FP32\n'
    "      dims: -1\n      dims: 2\n    }\n    lod_level: 0\n  }\n}\npersistable: false\n"
)
FIELDS = "  - shape: [1, 2]\n  - layout: NCHW\n  - dtype: float32\n  - data: [2.000000 2.000000]"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"x {old_tensor('[0.333333 2.5]')} 1", f"x {tensor('[0.33333334, 2.50000000]')} 1"),
        (tensor("[1., 2.]", place="CPUPlace"), tensor("[1. , 2. ]", place="Place(gpu:0)")),
        (tensor("[2.83333325]", "1"), tensor("2.83333325", "")),
        ("[2.8333333]", "2.8333333"),
        (
            old_tensor("[1 20 3 4]", "2, 2", "int64_t"),
            tensor("[[1 , 20],\n [3 , 4 ]]", "2, 2", "int64"),
        ),
        (old_tensor("[1 0]", dtype="bool"), tensor("[True , False]", dtype="bool")),
        (old_tensor("[\x01 1]", dtype="uint8_t"), tensor("[1, 49]", dtype="uint8")),
        (old_tensor("[nan inf -0]", "3"), tensor("[nan , inf., -0. ]", "3")),
        (old_tensor("[1e-09 123457]"), tensor("[0.00000000, 123456.7734375]")),
        (
            old_tensor(f"[{COUNT}]", "2000"),
            tensor("[0., 1., 2., ..., 1997., 1998., 1999.]", "2000"),
        ),
        (
            tensor("[1j, (2-0j)]", dtype="complex64"),
            tensor("[(0.00+1.00j), (2.00+-0.00j)]", dtype="complex64"),
        ),
        (tensor("[1.0009, 2.]", dtype="float16"), tensor("[1.0019, 2.]", dtype="float16")),
        ("Parameter containing:\n" + tensor("[1., 2.]"), old_tensor("[1 2]")),
        ("[<paddle.fluid.core_avx.VarBase object at 0x7fb9e158f2b0>]", f"[{tensor('[1., 2.]')}]"),
        ("[2, 3]", "paddle.Size([2, 3])"),
        ("(2,)", "[2]"),
        ("[0.33333334] {'a': True}", "[np.float32(0.33333334)] {'a': np.True_}"),
        ("VarType.FP32 [<VarType.INT64: 3>]", "paddle.float32 [<DataType.INT64: 9>]"),
        ("array([0, ..., 9])", "array([0, ..., 9], shape=(2000,))"),
        (OLD_VARIABLE, "var x : LOD_TENSOR.shape(-1, 2).dtype(float32).stop_gradient(True)"),
        (
            OLD_VARIABLE,
            "Value(define_op_name=pd_op.data, index=0, dtype=tensor<-1x2xf32>, stop_gradient=True)",
        ),
        (
            "1798286394\thi\tThe place is:CPUPlace\n"
            "Tensor[tmp_0]\n\tshape: [1,2,]\n\tdtype: f\n\tdata: 2,2,",
            f"Variable: var\n  - message: hi\n  - lod: {{}}\n  - place: Place(cpu)\n{FIELDS}",
        ),
        ("linear_0.w_0 _generated_var_3 CPUPlace", "linear_4.w_0 generated_tensor_0 Place(cpu)"),
        ("+---+\n| a |", "+-------+\n|   a   |"),
        ("Paddle in /opt/python/lib/python3.7/a.py", "Paddle in /opt/python/b.py"),
        ("  (1): Dropout(p=0.1, mode=up)", "  (1): Dropout(p=0.1, mode=up, inplace=False)"),
        ("  (1): Pool(size=2, stride=None)", "  (1): Pool(size=2, ceil=False, stride=None)"),
        ('Traceback:\n  File "a.py", line 3\n    f()\nKeyError', "Traceback:\nKeyError"),
        (" 50%|█████     | 5/10", " 50%|##   | 5/10"),
        ("loss 0.1235", "loss 0.1236"),
        ("2.83", "2.8333333"),
        ("loss=1.0000001", "loss=0.9999999"),
        ("3", "2.9999999"),
    ],
)
def test_form_is_no_difference(before, after):
    assert changes(before, after) == changes(after, before) == []


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [
        (tensor("[3., -1.]"), tensor("[2., -1.]"), "1 of 2 values changed, the first from 3 to 2"),
        ("2.", "2.4", "the value changed from 2 to 2.4"),
        ("accuracy 0.25", "accuracy 0.26", "the value changed from 0.25 to 0.26"),
        ("lr=0.001", "lr=0.002", "the value changed from 0.001 to 0.002"),
        ("损失0.1235", "损失0.1238", "the value changed from 0.1235 to 0.1238"),
        ("1000000001", "1000000002", "the value changed from 1000000001 to 1000000002"),
        ("avg_cost 1.5 min 0", "avg_cost 2.5 min 0", "the value changed from 1.5 to 2.5"),
        ("time 1 s", "time 3 s", "the value changed from 1 to 3"),
        ("2027-01-02 17:34:42,100.25", "2027-01-02 17:34:42,200.25", "the value changed"),
        ("best_12.h5", "best_9.h5", "the text changed"),
        (
            "m_loss1.6964.pdparams",
            "m_loss2.6964.pdparams",
            "the value changed from 1.6964 to 2.6964",
        ),
        ("000003.jpg", "000002.jpg", "the value changed from 3 to 2"),
        ("due at 12:30:45", "due at 12:30:46", "the text changed"),
        ("sha " + "a1" * 20, "sha " + "b2" * 20, "the text changed"),
        ("/tmp/loss_0.41.pdparams", "/tmp/loss_0.20.pdparams", "the value changed"),
        ("done", "Warning: it does not match\ndone", "the line is new"),
        ("Dropout(p=0.1, mode=up)", "Dropout(p=0.2, mode=up)", "the value changed"),
        ("[1. nan]", "[1. 0.]", "1 of 2 values changed, the first from nan to 0"),
        ("inf", "-inf", "the value changed from inf to -inf"),
        ("True", "False", "the value changed from True to False"),
        ("(1+2j)", "(1-2j)", "the value changed from 1+2j to 1-2j"),
        (old_tensor(f"[{COUNT}]", "2000"), tensor("[0., 1., ..., 1998., 7.]", "2000"), "1 of 4"),
        (
            tensor("[1, 2]", dtype="int64"),
            tensor("[1., 2.]"),
            "the dtype changed from int64 to float32",
        ),
        ("array([1, 2], dtype=int32)", "array([1, 2])", "the dtype changed from int32 to int64"),
        ("np.float32(0.5)", "np.float64(0.5)", "the dtype changed from float32 to float64"),
        ("[1 2]", "[1. 2.]", "the type changed from int to float"),
        ("[3, 1]", "paddle.Size([3])", "the length changed from 2 to 1"),
        ("[[2]\n [3]]", "[2 3]", "the shape changed from [2, 1] to [2]"),
        ("[[1], [2, 3]]", "[[1, 2], [3]]", "the lengths of the lists changed"),
        ("[4]", "paddle.Size([5])", "the value changed from 4 to 5"),
        ("paddle.int64", "paddle.float32", "the text changed"),
        ("information", "infinite", "the text changed"),
        ("a", "a b", "the text changed"),
        ("step 1 nan", "step 1 inf", "the value changed from nan to inf"),
        ("step 1 True", "step 1 False", "the value changed from True to False"),
        ("[True, True]", "[True, False]", "1 of 2 values changed"),
        ("a\nc", "a\nb\nc", "the line is new"),
    ],
)
def test_substance_is(before, after, change):
    (found,) = compared([before], [after]).changes
    assert found.description.startswith(change)
    assert found.has_figures == any(map(str.isdigit, found.description))
    assert len(changes(after, before)) == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [("(1.7e308+1.7e308j)", "(1+2j)"), ("[1.00e999, (nan+1j)]", "[1.00e999, (1+2j)]")],
)
def test_complex_numbers_at_the_limits_of_a_float_are_compared(before, after):
    assert len(changes(before, after)) == 1


def test_the_same_text_from_another_branch_is_no_difference():
    assert changes(["5", ""], ["", "5"]) == []


@pytest.mark.parametrize(
    ("text", "found"),
    [("[3, 1]", True), ("got [3., 1.]", True), ("[2, 1]", False), ("[3]", False), ("got 3", False)],
)
def test_an_expected_text_is_read_as_values(text, found):
    assert contains(printout(f"I got {tensor('[3., 1.]')}"), text, Tolerance()) is found


PARTS = [
    "[",
    "]",
    "(",
    ")",
    "...",
    "1",
    "-2.5e3",
    "1e999",
    "9" * 320,
    "j",
    "nan",
    " ",
    "\n",
    "True",
]
PARTS += [
    "array(",
    "np.int8(",
    "Tensor(shape=[2], dtype=a,",
    "dim: 2 layout: a dtype: int8_t data: ",
]
TEXTS = st.lists(st.sampled_from(PARTS) | st.text(max_size=3)).map("".join)


@given(TEXTS, TEXTS)
def test_any_text_can_be_read_and_equals_itself(text, other):
    ends = [0, *(n for line in lines_of(text) for token in line for n in (token.start, token.end))]
    assert ends == sorted(ends)
    assert changes([text], ["", text]) == []
    assert bool(changes(text, other)) == bool(changes(other, text))


@given(st.lists(TEXTS, max_size=3).map("\n".join), st.permutations("123456789"))
def test_lines_that_differ_only_in_digits_are_read_as_each_would_be_alone(text, digits):
    text += "\n" + text.translate(str.maketrans("123456789", "".join(digits)))
    spans = [[(at + a, at + b) for a, b in layout.spans] for at, _, layout in read_lines(text)]
    assert spans == [[(token.start, token.end) for token in line] for line in lines_of(text)]


def test_a_shortened_array_is_not_vouched_for_by_its_ends():
    shown = printout("[0 1 ... 4 5]")
    whole = shown.origins[0].revised(stream="shortened", holds_arrays=True)
    shortened = Printout(
        origins=[*shown.origins, whole], pieces=[*shown.pieces, (1, "a int64 6\n")]
    )
    assert verdict([(shortened, None)], ["[0 1 2 3 4 5]"]) == "not compared"


@pytest.mark.parametrize(
    ("rest", "expected"), [("a", "same"), ("b", "not compared"), (None, "not compared")]
)
def test_output_beyond_the_limit_is_compared_by_its_hash(rest, expected):
    before = printout("1\n2", is_cut=True, rest="a")
    after = printout("1\n2", is_cut=rest is not None, rest=rest)
    assert verdict([(before, None)], [(after, None)]) == expected


def test_a_line_too_long_to_be_aligned_still_differs():
    assert changes("1 " + "a " * 400 + "1", "b " + "a " * 401 + "b") == ["the text changed"]
