# /// script
# [tool.paddle-matrix]
# title = "Through slice, where the reporter got None"
# reported = { paddle = "<1.5", device = "cpu", outcome = "wrong-result" }
# expect = { paddle = "1.6.1,1.7.0,1.7.1,1.7.2,1.8.0,1.8.5", device = "cpu", outcome = "pass" }
# ///
import numpy as np
from paddle import fluid
from paddle.fluid import layers

random = np.random.RandomState(0)
values = random.randn(1, 3, 5, 5).astype("float32")
weights = random.randn(1, 2, 5, 5).astype("float32")

start = fluid.initializer.NumpyArrayInitializer(values)
x = layers.create_parameter(values.shape, "float32", default_initializer=start)
y = layers.slice(x * 2, axes=[1], starts=[0], ends=[2])
loss = layers.reduce_sum(y * layers.assign(weights))
gradient = fluid.backward.calc_gradient(loss, x)
gradient = gradient[0] if isinstance(gradient, list) else gradient
assert gradient is not None, "calc_gradient gave None"

place = fluid.CUDAPlace(0) if fluid.core.is_compiled_with_cuda() else fluid.CPUPlace()
executor = fluid.Executor(place)
executor.run(fluid.default_startup_program())
OUTPUTS = {"gradient": executor.run(fetch_list=[gradient])[0]}

expected = np.zeros_like(values)
expected[:, :2] = 2 * weights
np.testing.assert_allclose(OUTPUTS["gradient"], expected, atol=1e-5)
