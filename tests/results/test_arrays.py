import numpy as np
import pytest

from paddle_matrix.guest.outputs import collect_outputs
from paddle_matrix.results.arrays import load_npz, to_npz
from paddle_matrix.results.evidence import Output


def test_numbers_survive_the_trip(tmp_path):
    values = {
        "loss": 0.5,
        "../ids": np.arange(6).reshape(2, 3).T,
        "text": "a",
        "huge": np.zeros(3 << 20),
    }
    described, data = collect_outputs(values)
    (tmp_path / "a.npz").write_bytes(to_npz([Output(**entry) for entry in described], data))
    arrays = load_npz(tmp_path / "a.npz")
    assert {name: array.tolist() for name, array in arrays.items()} == {
        "loss": 0.5,
        ".._ids": [[0, 3], [1, 4], [2, 5]],
    }


@pytest.mark.parametrize(
    ("dtype", "shape"), [("|O", (1,)), ("<f8", (10**12,)), ("<f8", (10**30, 10**30))]
)
def test_a_false_description_gives_no_arrays(dtype, shape):
    assert to_npz([Output(name="x", dtype=dtype, shape=shape)], bytes(8)) is None


def test_a_pickle_is_never_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.array([{"a": 1}], dtype=object))
    assert load_npz(tmp_path / "a.npz") is None


def test_keys_that_are_spelt_alike_keep_their_own_values(tmp_path):
    described, data = collect_outputs({1: 1.0, "1": 2.0, "z": 3.0})
    (tmp_path / "a.npz").write_bytes(to_npz([Output(**entry) for entry in described], data))
    assert load_npz(tmp_path / "a.npz") == {"1": 1.0, "1'": 2.0, "z": 3.0}
