# /// script
# [tool.paddle-matrix]
# title = "One dygraph Conv2D called with two channel counts"
# diagnosis = """A mistake in the script. A dygraph layer owns its weights, so it fits one number \
#   of input channels; in a static graph each call makes new ones. The D: path in the \
#   reporter's log is that of Paddle's build machine."""
#
# [[tool.paddle-matrix.expect]]
# paddle = "1.6.1,1.7.0,1.7.1,1.7.2,1.8.0,1.8.5"
# device = "cpu"
# outcome = "error"
# location = "conv_op.cc"
# message = "channels should be equal"
# ///
import numpy as np
import paddle
from paddle import fluid
from paddle.fluid.dygraph import BatchNorm, Conv2D

NAME_FIRST = paddle.__version__.startswith(("1.5", "1.6"))  # 1.7 takes the channels instead
EPSILON = 1e-4  # the default would run into batch-norm-cudnn first
image = np.random.RandomState(0).randn(1, 1024, 9, 9).astype("float32")


def block(channels, filters, size):
    conv = Conv2D("conv" if NAME_FIRST else channels, filters, size, padding=size // 2)
    norm = BatchNorm(*["norm"] * NAME_FIRST, filters, epsilon=EPSILON)
    return lambda x: norm(conv(x))


with fluid.dygraph.guard():
    narrow, widen = block(1024, 256, 1), block(256, 512, 3)
    x = widen(narrow(fluid.dygraph.to_variable(image)))
    widen(narrow(x))  # `narrow` was made for 1024 channels, and x has 512
