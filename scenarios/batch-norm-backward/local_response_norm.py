# /// script
# [tool.paddle-matrix]
# title = "The hand-written norm that the reporter suspected, alone"
# expect = { paddle = "1.6.1,1.7.2", device = "cpu", outcome = "pass" }
# ///
import numpy as np
from paddle import fluid
from paddle.fluid import layers

ALPHA, BETA = 0.5, 0.75
images = np.random.RandomState(0).randn(2, 4, 5, 5).astype("float32")


def window_mean(values):
    """The mean over each channel and its two neighbours."""
    padded = np.pad(values, [(0, 0), (1, 1), (0, 0), (0, 0)], "constant")
    return (padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:]) / 3


with fluid.dygraph.guard():
    x = fluid.dygraph.to_variable(images)
    x.stop_gradient = False
    squares = layers.reshape(layers.square(x), [2, 1, 4, 5, 5])
    padded = layers.pad(squares, [0, 0, 0, 0, 1, 1, 0, 0, 0, 0])
    pooled = layers.reshape(layers.pool3d(padded, [3, 1, 1], "avg"), [2, 4, 5, 5])
    y = layers.elementwise_div(x, layers.pow(layers.scale(pooled, ALPHA, bias=1.0), BETA))
    layers.reduce_sum(y).backward()
    OUTPUTS = {"y": y.numpy(), "gradient": x.gradient()}

base = 1 + ALPHA * window_mean(images**2)
gradient = base**-BETA - 2 * ALPHA * BETA * images * window_mean(images * base ** (-BETA - 1))
np.testing.assert_allclose(OUTPUTS["y"], images * base**-BETA, atol=1e-5)
np.testing.assert_allclose(OUTPUTS["gradient"], gradient, atol=1e-5)
