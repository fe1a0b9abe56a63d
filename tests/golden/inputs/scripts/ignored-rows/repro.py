# /// script
# [tool.paddle-matrix]
# title = "cross_entropy counts <ignored> rows & halves the loss"
# source = "https://example.com/bugs/ignored-rows"
# diagnosis = "The mean divides by the number of *all* rows."
# reported = { paddle = "3.3.1", device = "cpu", outcome = "wrong-result" }
# expect = [{ paddle = "2.6.2", outcome = "pass" }, { paddle = "3.3.1", outcome = "wrong-result" }]
# ///
import paddle

logits = paddle.to_tensor([[1.0, 2.0, 3.0], [3.0, 1.0, 0.0]])
labels = paddle.to_tensor([2, -100])
loss = float(paddle.nn.functional.cross_entropy(logits, labels))
assert abs(loss - 0.4076) < 1e-3, f"the loss is {loss:.4f}"
