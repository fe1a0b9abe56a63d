import paddle
from task import Samples, network

model = paddle.Model(network())
optimizer = paddle.optimizer.Adam(0.01, parameters=model.parameters())
model.prepare(optimizer, paddle.nn.CrossEntropyLoss(), paddle.metric.Accuracy())
model.fit(Samples(256), epochs=2, batch_size=8, log_freq=1, verbose=1)
