import paddle
from paddle import nn

features = paddle.randn([16, 8])
labels = paddle.randint(0, 3, [16])
model = nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(16, 3))
optimizer = paddle.optimizer.SGD(0.1, parameters=model.parameters())
for step in range(10):
    loss = nn.functional.cross_entropy(model(features), labels)
    loss.backward()
    optimizer.step()
    optimizer.clear_grad()
    print(step, float(loss))
