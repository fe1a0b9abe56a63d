import paddle
from paddle import nn
from paddle.static import InputSpec


class Stars(nn.Layer):
    """Rates a review in whole stars."""

    def __init__(self):
        super().__init__()
        self.score = nn.Linear(16, 4)

    def forward(self, x):
        half_stars = paddle.floor(4 * self.score(x))
        return paddle.round(half_stars / 2)


model = Stars()
model.eval()
paddle.save(model.state_dict(), "output/stars.pdparams")
paddle.jit.save(model, "output/stars", [InputSpec([None, 16], "float32", "x")])
