import re

from hypothesis import given
from hypothesis import strategies as st

from paddle_matrix.axes import DEVICE, NUMPY, PYTHON, Column, ColumnLabels, Variable, axis_named
from paddle_matrix.results.cell import Cell
from tests.support.records import column

values = st.text(max_size=80).filter(str.isprintable)


@given(values, values)
def test_ids_are_safe_and_unique(one, other):
    first, second = (column("3.3.1+pr7", A_B=value).id for value in (one, other))
    assert re.fullmatch(r"3\.3\.1_pr7-cpu[\w.-]{1,60}", first, re.ASCII)
    assert (first.lower() == second.lower()) == (one == other)


def test_a_variable_is_never_taken_for_a_package_or_a_fixed_axis():
    for name in ("numpy", "python", "http_proxy", "FLAGS_a"):
        stored = axis_named(Variable.named(name).name)
        assert (type(stored), stored.title) == (Variable, name)


def test_a_column_survives_being_stored():
    made = Column.of({"paddle": "3.3.1", "device": "cpu", "$a": "1"}, {"python": "3.10"})
    text = Cell(scenario="bug", outcome="pass", **made.record).model_dump_json()
    read = Cell.model_validate_json(text).column
    assert (read, read.values) == (made, made.values)


def test_only_the_chosen_values_identify_a_column():
    plain = column("3.3.1")
    knowing = Column.of(dict(reversed(plain.chosen)), {"python": "3.10"})
    assert {plain, knowing} == {plain}
    assert plain != column("3.3.1", numpy="2.4")


def test_the_device_takes_its_cudnn_along():
    on_cpu, on_gpu = column("1.7.2", numpy="1"), column("1.7.2", "7.6", numpy="1")
    assert on_cpu.without(DEVICE) == on_gpu.without(DEVICE)
    assert on_cpu.differences(on_gpu) == [DEVICE]
    assert on_cpu.without(NUMPY) != on_gpu.without(NUMPY)


def test_labels_sort_by_value_and_show_what_varies():
    own = Column.of({"paddle": "3.3.1", "device": "cpu", "X": "1"}, {"python": "3.10"})
    labels = ColumnLabels([own, own.replacing(PYTHON, "3.12"), own.replacing(PYTHON, "3.9")])
    assert [labels.name(c) for c in labels.columns] == [
        f"3.3.1 CPU, Python {python}" for python in ("3.9", "3.10", "3.12")
    ]
    assert labels.shared == ["X=1"]


def test_a_column_has_one_name_whatever_each_run_knew_of_it():
    plain, knowing = column("3.3.1"), Column.of(dict(column("3.3.1").chosen), {"idna": "3.11"})
    for first, second in ((plain, knowing), (knowing, plain)):
        labels = ColumnLabels([first, second, column("3.3.1", idna="none", X="1")])
        assert labels.name(plain) == labels.name(knowing) == "3.3.1 CPU, idna 3.11"
