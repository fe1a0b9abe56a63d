# /// script
# [tool.paddle-matrix]
# title = "A larger epsilon, which cuDNN 7.3 accepts"
# tolerance = { atol = 1e-4 }
# expect = { paddle = "1.6.1,1.7.2", device = "cpu", outcome = "pass" }
# ///
import numpy as np
import paddle
from paddle import fluid
from paddle.fluid.dygraph import BatchNorm, Conv2D

NAME_FIRST = paddle.__version__.startswith(("1.5", "1.6"))  # 1.7 takes the channels instead
EPSILON = 1e-4
random = np.random.RandomState(0)
images = random.randn(3, 3, 32, 32).astype("float32")  # the report's are 320 x 320
weights = random.randn(32, 3, 3, 3).astype("float32")

with fluid.dygraph.guard():
    start = fluid.ParamAttr(initializer=fluid.initializer.NumpyArrayInitializer(weights))
    x = Conv2D("conv" if NAME_FIRST else 3, 32, 3, param_attr=start)(
        fluid.dygraph.to_variable(images)
    )
    y = BatchNorm(*["norm"] * NAME_FIRST, 32, epsilon=EPSILON)(x)
    features, OUTPUTS = x.numpy().astype("float64"), {"y": y.numpy()}

mean, variance = features.mean((0, 2, 3), keepdims=True), features.var((0, 2, 3), keepdims=True)
np.testing.assert_allclose(OUTPUTS["y"], (features - mean) / np.sqrt(variance + EPSILON), atol=1e-4)
