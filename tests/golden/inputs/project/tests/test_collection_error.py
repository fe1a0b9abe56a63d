import paddle

if paddle.__version__ >= "3":
    raise RuntimeError("this module needs Paddle 2")


def test_nothing():
    pass
