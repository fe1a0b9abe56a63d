import paddle

logits = paddle.to_tensor([[1.0, 2.0, 3.0], [3.0, 1.0, 0.0]])
labels = paddle.to_tensor([2, -100])
loss = paddle.nn.functional.cross_entropy(logits, labels)
print(f"损失 | loss {float(loss):.4f}")
OUTPUTS = {"halves": paddle.round(paddle.to_tensor([0.5, 1.5, 2.5])), "logits": logits}
