# /// script
# [tool.paddle-matrix]
# title = "calc_gradient through batch_norm"
# diagnosis = """Reported in 2018, before 1.5, when this raised at batch_norm_op.cc:325. It was \
#   fixed by 1.6.1, so the scenario guards against its return."""
# reported = { paddle = "<1.5", device = "cpu", outcome = "error", location = "batch_norm_op.cc" }
# expect = { paddle = "1.6.1,1.7.0,1.7.1,1.7.2,1.8.0,1.8.5", device = "cpu", outcome = "pass" }
# ///
import numpy as np
from paddle import fluid
from paddle.fluid import layers

EPSILON = 1e-4  # the default would run into batch-norm-cudnn first
random = np.random.RandomState(0)
values = random.randn(1, 3, 5, 5).astype("float32")
# The plain mean of a batch norm has a gradient of zero, which would prove nothing.
weights = random.randn(1, 3, 5, 5).astype("float32")

start = fluid.initializer.NumpyArrayInitializer(values)
x = layers.create_parameter(values.shape, "float32", default_initializer=start)
y = layers.batch_norm(x * 2, epsilon=EPSILON)
loss = layers.reduce_sum(y * layers.assign(weights))
gradient = fluid.backward.calc_gradient(loss, x)
gradient = gradient[0] if isinstance(gradient, list) else gradient
assert gradient is not None, "calc_gradient gave None"

place = fluid.CUDAPlace(0) if fluid.core.is_compiled_with_cuda() else fluid.CPUPlace()
executor = fluid.Executor(place)
executor.run(fluid.default_startup_program())
OUTPUTS = {"gradient": executor.run(fetch_list=[gradient])[0]}

axes = {"axis": (0, 2, 3), "keepdims": True}
spread = np.sqrt((2 * values).var(**axes) + EPSILON)
normed = 2 * (values - values.mean(**axes)) / spread
expected = 2 * (weights - weights.mean(**axes) - normed * (weights * normed).mean(**axes)) / spread
np.testing.assert_allclose(OUTPUTS["gradient"], expected, atol=1e-5)
