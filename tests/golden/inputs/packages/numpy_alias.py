import numpy as np
import paddle

print(paddle.to_tensor(np.float_(1.5)).item())
