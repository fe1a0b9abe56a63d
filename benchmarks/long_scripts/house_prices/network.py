import paddle
from paddle import nn


class Residual(nn.Layer):
    def __init__(self, width):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, width))

    def forward(self, x):
        return x + self.body(x)


class Regressor(nn.Layer):
    def __init__(self, inputs, width, depth):
        super().__init__()
        self.stem = nn.Linear(inputs, width)
        self.blocks = nn.LayerList(Residual(width) for _ in range(depth))
        self.head = nn.Linear(width, 1)

    def forward(self, x):
        x = nn.functional.relu(self.stem(x))
        for block in self.blocks:
            x = block(x)
        return self.head(x)


def build(inputs, width, depth):
    features = paddle.static.data("features", [None, inputs], "float32")
    price = paddle.static.data("price", [None, 1], "float32")
    predicted = Regressor(inputs, width, depth)(features)
    loss = nn.functional.smooth_l1_loss(predicted, price)
    error = paddle.mean(paddle.abs(predicted - price))
    return loss, error
