# /// script
# [tool.paddle-matrix]
# title = "Ask for the gradient of the input"
# expect = { paddle = "1.6.1,1.7.1,1.7.2,1.8.5", device = "cpu", outcome = "pass" }
# ///
import numpy as np
import paddle
from paddle import fluid

SCOPE = ["norm"] if paddle.__version__.startswith(("1.5", "1.6")) else []
EPSILON = 1e-4  # the default would run into batch-norm-cudnn first
images = np.random.RandomState(0).randn(2, 2, 6, 6).astype("float32")

with fluid.dygraph.guard():
    x = fluid.dygraph.to_variable(images)
    x.stop_gradient = False
    y = fluid.dygraph.BatchNorm(*SCOPE, 2, act="relu", epsilon=EPSILON)(x)
    fluid.layers.reduce_sum(y).backward()
    OUTPUTS = {"y": y.numpy()}

mean, variance = images.mean((0, 2, 3), keepdims=True), images.var((0, 2, 3), keepdims=True)
expected = np.maximum((images - mean) / np.sqrt(variance + EPSILON), 0)
np.testing.assert_allclose(OUTPUTS["y"], expected, atol=1e-5)
