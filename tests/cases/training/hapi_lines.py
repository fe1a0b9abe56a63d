import paddle
from task import Samples, network

model = paddle.Model(network())
model.prepare(paddle.optimizer.SGD(0.1, parameters=model.parameters()), paddle.nn.CrossEntropyLoss())
model.summary((1, 8))
model.fit(Samples(), Samples(16), epochs=2, batch_size=8, log_freq=2, verbose=2)
