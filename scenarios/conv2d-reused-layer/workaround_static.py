# /// script
# [tool.paddle-matrix]
# title = "The static graph, where each call makes new parameters"
# tolerance = { atol = 1e-4 }
# expect = { paddle = "1.6.1,1.7.2", device = "cpu", outcome = "pass" }
# ///
import numpy as np
from paddle import fluid

EPSILON = 1e-4  # the default would run into batch-norm-cudnn first
random = np.random.RandomState(0)
image = expected = random.randn(1, 1024, 9, 9).astype("float32")

x = fluid.layers.data("image", [1024, 9, 9])
for filters, size in [(256, 1), (512, 3)] * 2:
    weights = random.randn(filters, x.shape[1], size, size).astype("float32")
    start = fluid.ParamAttr(initializer=fluid.initializer.NumpyArrayInitializer(weights))
    x = fluid.layers.batch_norm(
        fluid.layers.conv2d(x, filters, size, param_attr=start), epsilon=EPSILON
    )

    side = expected.shape[2] - size + 1
    windows = [expected[0, :, i : i + side, j : j + side] for i, j in np.ndindex(size, size)]
    y = np.tensordot(weights.reshape(filters, -1, size * size), windows, [(2, 1), (0, 1)])[None]
    expected = (y - y.mean((2, 3), keepdims=True)) / y.std((2, 3), keepdims=True)

place = fluid.CUDAPlace(0) if fluid.core.is_compiled_with_cuda() else fluid.CPUPlace()
executor = fluid.Executor(place)
executor.run(fluid.default_startup_program())
OUTPUTS = {"features": executor.run(feed={"image": image}, fetch_list=[x])[0]}

np.testing.assert_allclose(OUTPUTS["features"], expected, atol=1e-3)
