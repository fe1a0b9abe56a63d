# /// script
# [tool.paddle-matrix]
# title = "BatchNorm backward on an input that needs no gradient"
# source = "https://github.com/PaddlePaddle/Paddle/pull/34102"
# diagnosis = """A bug in Paddle. The gradient operator insists on an output for the gradient \
#   of its input, even where none is wanted."""
#
# [[tool.paddle-matrix.expect]]
# paddle = ">=1.7.0,<=1.7.2"
# device = "cpu"
# outcome = "error"
# location = "batch_norm_op.cc:445"
#
# [[tool.paddle-matrix.expect]]
# paddle = "1.6.1,1.8.0,1.8.5,2.0.2,2.1.3"
# device = "cpu"
# outcome = "error"
# location = "batch_norm_op.cc"
#
# [[tool.paddle-matrix.expect]]
# paddle = "2.2.0,2.6.2,3.3.1"
# device = "cpu"
# outcome = "pass"
# ///
import numpy as np
import paddle

try:
    from paddle.fluid.dygraph import BatchNorm, guard, to_variable
    from paddle.fluid.layers import reduce_sum
except ImportError:  # from 2.5 on
    from contextlib import nullcontext as guard

    from paddle import sum as reduce_sum
    from paddle import to_tensor as to_variable
    from paddle.nn import BatchNorm

SCOPE = ["norm"] if paddle.__version__.startswith(("1.5", "1.6")) else []
EPSILON = 1e-4  # the default would run into batch-norm-cudnn first
images = np.random.RandomState(0).randn(2, 2, 6, 6).astype("float32")

with guard():
    x = to_variable(images)  # data, so it needs no gradient
    y = BatchNorm(*SCOPE, 2, act="relu", epsilon=EPSILON)(x)
    reduce_sum(y).backward()
    OUTPUTS = {"y": y.numpy()}

mean, variance = images.mean((0, 2, 3), keepdims=True), images.var((0, 2, 3), keepdims=True)
expected = np.maximum((images - mean) / np.sqrt(variance + EPSILON), 0)
np.testing.assert_allclose(OUTPUTS["y"], expected, atol=1e-5)
