# /// script
# dependencies = ["paddleseg==2.8.0"]
# ///
import numpy as np
import paddle
from paddleseg.models import UNet
from paddleseg.models.losses import DiceLoss

paddle.seed(1)
net = UNet(num_classes=3)
net.eval()
x = paddle.to_tensor(np.random.RandomState(0).randn(1, 3, 32, 32).astype("float32"))
y = paddle.to_tensor(np.random.RandomState(1).randint(0, 3, (1, 32, 32)))
print("loss", float(DiceLoss()(net(x)[0], y)))
