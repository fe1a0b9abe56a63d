"""The model and data that these scripts share. Each script reports its training in another way.

With the argument `unlabelled`, some samples have the label -100. Paddle 2.6.2 leaves those out of
the mean loss and 3.3.1 does not, so the loss, and with SGD the weights, really differ.
"""
import sys

import numpy as np
import paddle
from paddle import nn


class Samples(paddle.io.Dataset):
    def __init__(self, count=64):
        self.x = np.random.randn(count, 8).astype("float32")
        self.y = self.x[:, :3].argmax(1).astype("int64")
        if "unlabelled" in sys.argv:
            self.y[::3] = -100

    def __len__(self):
        return len(self.x)

    def __getitem__(self, index):
        return self.x[index], self.y[index]


def network():
    return nn.Sequential(nn.Linear(8, 16), nn.ReLU(), nn.Dropout(0.1), nn.Linear(16, 3))


class Trainer:
    def __init__(self, workers=0):
        self.net = network()
        self.optimizer = paddle.optimizer.Momentum(0.05, parameters=self.net.parameters())
        self.loader = paddle.io.DataLoader(Samples(), batch_size=8, shuffle=True, num_workers=workers)

    def step(self, batch):
        loss = nn.functional.cross_entropy(self.net(batch[0]), batch[1])
        loss.backward()
        self.optimizer.step()
        self.optimizer.clear_grad()
        return float(loss)

    def losses(self, epochs=3):
        for _ in range(epochs):
            for batch in self.loader:
                yield self.step(batch)
