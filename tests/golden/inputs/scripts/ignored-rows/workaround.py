# /// script
# [tool.paddle-matrix]
# title = "Drop the ignored rows first"
# ///
import paddle

logits = paddle.to_tensor([[1.0, 2.0, 3.0], [3.0, 1.0, 0.0]])
labels = paddle.to_tensor([2, -100])
loss = float(paddle.nn.functional.cross_entropy(logits[:1], labels[:1]))
assert abs(loss - 0.4076) < 1e-3
