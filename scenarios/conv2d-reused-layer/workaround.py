# /// script
# [tool.paddle-matrix]
# title = "Four separate layers"
# tolerance = { atol = 1e-4 }
# expect = { paddle = "1.6.1,1.7.2", device = "cpu", outcome = "pass" }
# ///
import numpy as np
import paddle
from paddle import fluid
from paddle.fluid.dygraph import BatchNorm, Conv2D

NAME_FIRST = paddle.__version__.startswith(("1.5", "1.6"))  # 1.7 takes the channels instead
EPSILON = 1e-4  # the default would run into batch-norm-cudnn first
random = np.random.RandomState(0)
expected = random.randn(1, 1024, 9, 9).astype("float32")

with fluid.dygraph.guard():
    x = fluid.dygraph.to_variable(expected)
    for channels, filters, size in [(1024, 256, 1), (256, 512, 3), (512, 256, 1), (256, 512, 3)]:
        weights = random.randn(filters, channels, size, size).astype("float32")
        start = fluid.ParamAttr(initializer=fluid.initializer.NumpyArrayInitializer(weights))
        conv = Conv2D("conv" if NAME_FIRST else channels, filters, size, param_attr=start)
        x = BatchNorm(*["norm"] * NAME_FIRST, filters, epsilon=EPSILON)(conv(x))

        side = expected.shape[2] - size + 1
        windows = [expected[0, :, i : i + side, j : j + side] for i, j in np.ndindex(size, size)]
        y = np.tensordot(weights.reshape(filters, channels, -1), windows, [(2, 1), (0, 1)])[None]
        expected = (y - y.mean((2, 3), keepdims=True)) / y.std((2, 3), keepdims=True)
    OUTPUTS = {"features": x.numpy()}

np.testing.assert_allclose(OUTPUTS["features"], expected, atol=1e-3)
