import paddle

logits = paddle.to_tensor([[1.0, 2.0, 3.0], [3.0, 1.0, 0.0]])
labels = paddle.to_tensor([2, -100])
names = ["cat", "dog", "bird"]
scale = paddle.ones([3])
scaled = logits * scale
print("classes:", len(names))
loss = paddle.nn.functional.cross_entropy(scaled, labels)
print("best:", names[int(scaled[0].argmax())])
assert abs(float(loss) - 0.4076) < 1e-3, float(loss)
