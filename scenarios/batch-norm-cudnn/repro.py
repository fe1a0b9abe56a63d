# /// script
# [tool.paddle-matrix]
# title = "CUDNN_STATUS_BAD_PARAM in batch_norm"
# source = "https://github.com/PaddlePaddle/Paddle/issues/24309"
# diagnosis = """A fault of the environment. The wheel was built with cuDNN 7.6, which takes any \
#   epsilon. cuDNN 7.3 wants at least 1e-5, and the default of 1e-5 is a little less than that as \
#   a float32. Measured with the real Paddle 1.7.2 and an imitated GPU: the real cuDNN 7.3.1 \
#   refuses that call, and 7.6.5 accepts it. It has not been run on a real GPU."""
# tolerance = { atol = 1e-4 }
#
# [[tool.paddle-matrix.expect]]  # as reported
# paddle = "1.7.2"
# cudnn = "7.3"
# outcome = "error"
# location = "batch_norm_op.cu:287"
# message = "CUDNN_STATUS_BAD_PARAM"
#
# [[tool.paddle-matrix.expect]]
# paddle = "1.6.1,1.7.2,1.8.5,2.1.3"
# device = "cpu"
# outcome = "pass"
# ///
import numpy as np
import paddle
from paddle import fluid
from paddle.fluid.dygraph import BatchNorm, Conv2D

NAME_FIRST = paddle.__version__.startswith(("1.5", "1.6"))  # 1.7 takes the channels instead
EPSILON = 1e-5  # the default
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
