import paddle
import pytest


def test_sum():
    assert float(paddle.ones([3]).sum()) == 3


@pytest.mark.parametrize("value", [0.5, 2.5, 4.5, 6.5])
def test_halves_round_up(value):
    assert float(paddle.round(paddle.to_tensor(value))) == value + 0.5


def test_isin():
    assert paddle.isin(paddle.to_tensor([1]), paddle.to_tensor([1])).all()


def test_halves_round_to_even():
    assert float(paddle.round(paddle.to_tensor(0.5))) == 0


def test_shapes():
    paddle.matmul(paddle.ones([2, 3]), paddle.ones([4, 5]))


@pytest.mark.skip(reason="not written yet")
def test_always_skipped():
    pass


@pytest.mark.skipif(paddle.__version__ >= "3", reason="needs Paddle 2")
def test_skipped_on_paddle_3():
    pass


@pytest.mark.xfail(reason="a known bug")
def test_known_bug():
    assert False
