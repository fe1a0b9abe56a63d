import mylib
import pytest


def test_one_row():
    assert mylib.loss([[1.0, 2.0, 3.0]], [2]) == pytest.approx(0.4076, abs=1e-3)


def test_loss():
    logits = [[1.0, 2.0, 3.0], [3.0, 1.0, 0.0]]
    assert mylib.loss(logits, [2, -100]) == pytest.approx(0.4076, abs=1e-3)
