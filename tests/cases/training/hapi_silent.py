import paddle
from task import Samples, network

model = paddle.Model(network())
model.prepare(paddle.optimizer.SGD(0.1, parameters=model.parameters()), paddle.nn.CrossEntropyLoss())
model.fit(Samples(), epochs=2, batch_size=8, verbose=0, save_dir="checkpoints")
