import numpy as np
import paddle.fluid as fluid

x = fluid.data("x", [2], "float32")
total = fluid.layers.reduce_sum(x)
executor = fluid.Executor(fluid.CUDAPlace(0))
(value,) = executor.run(feed={"x": np.ones(2, "float32")}, fetch_list=[total])
assert value.sum() == 2
