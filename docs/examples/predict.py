import numpy as np
import paddle

model = paddle.jit.load("output/stars")
reviews = np.random.RandomState(0).randn(3, 16).astype("float32")
print(model(paddle.to_tensor(reviews)).numpy())
