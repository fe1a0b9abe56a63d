import numpy as np

from paddle_matrix.axes import ColumnLabels
from paddle_matrix.config.header import Tolerance
from paddle_matrix.verdicts.drifts import find_drifts
from tests.support.records import cell


def labels_of(cells):
    return ColumnLabels(cell.column for cell in cells)


def drifts(values):
    cells = [cell(release, "pass", cudnn) for release, cudnn in values]

    def load(cell):
        return {"x": np.asarray(values[cell.paddle, cell.cudnn])}

    found = find_drifts(cells, load, Tolerance(rtol=0, atol=1), labels_of(cells))
    return [(drift.before, drift.after) for drift in found]


def test_a_slow_creep_shows():
    assert drifts({("1", None): 0.0, ("2", None): 0.6, ("3", None): 1.2}) == [("2 CPU", "3 CPU")]


def test_a_gpu_cell_is_held_against_its_cpu_control():
    values = {("1", None): 0.0, ("2", None): 5.0, ("1", "7.6"): 3.0, ("2", "7.6"): 5.0}
    assert drifts(values) == [("1 CPU", "2 CPU"), ("1 CPU", "1 cuDNN 7.6")]


def test_an_output_that_comes_or_goes_is_a_drift():
    names = {"1": "ab", "2": "a", "3": "a", "4": "ac"}
    cells = [cell(release, "pass") for release in names]
    found = find_drifts(
        cells,
        lambda cell: dict.fromkeys(names[cell.paddle], np.zeros(1)),
        Tolerance(),
        labels_of(cells),
    )
    assert [(d.output, d.before, d.after, d.change) for d in found] == [
        ("b", "1 CPU", "2 CPU", "it is gone"),
        ("c", "3 CPU", "4 CPU", "it is new"),
    ]


def test_a_cell_is_held_against_the_one_that_differs_in_one_axis():
    cells = [cell(release, "pass", axes={"X": x}) for x in "01" for release in "12"]

    def load(cell):
        return {"x": np.asarray((cell.paddle, cell.axes["X"]) == ("2", "1"))}

    (drift,) = find_drifts(cells, load, Tolerance(), labels_of(cells))
    assert (drift.before, drift.after) == ("2 CPU, X=0", "2 CPU, X=1")
