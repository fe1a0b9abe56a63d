import paddle

logits = paddle.to_tensor([[1.0, 2.0, 3.0], [3.0, 1.0, 0.0]])
labels = paddle.to_tensor([2, -100])
logits.stop_gradient = False
optimizer = paddle.optimizer.SGD(0.5, parameters=[logits])
for step in range(12):
    rows = 1 if step < 4 else 2
    loss = paddle.nn.functional.cross_entropy(logits[:rows], labels[:rows])
    loss.backward()
    optimizer.step()
    optimizer.clear_grad()
    print(f"step {step} loss {float(loss):.4f}")
