import paddle

logits = paddle.to_tensor([[1.0, 2.0, 3.0], [3.0, 1.0, 0.0]])
labels = paddle.to_tensor([2, -100])  # -100 means "ignore this row"
loss = paddle.nn.functional.cross_entropy(logits, labels)
assert abs(float(loss) - 0.4076) < 1e-3, f"the loss is {float(loss):.4f}"
