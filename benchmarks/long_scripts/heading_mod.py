"""Predicts the heading of a robot from its wheel speeds. Headings must lie in [0, 2 pi)."""

import math

import numpy as np
import paddle.fluid as fluid
from paddle.fluid.dygraph import to_variable

FULL_TURN = 2 * math.pi
AXLE = 0.35
STEPS, BATCH, EPOCHS = 6, 16, 3


class Track:
    def __init__(self, seed):
        self.rng = np.random.RandomState(seed)

    def wheel_speeds(self):
        forward = self.rng.uniform(0.2, 1.0, (BATCH, STEPS, 1))
        turn = self.rng.uniform(-0.6, 0.6, (BATCH, STEPS, 1))
        return np.concatenate([forward - turn, forward + turn], axis=2).astype("float32")

    def batch(self):
        speeds = self.wheel_speeds()
        turned = (speeds[..., 1] - speeds[..., 0]).sum(axis=1, keepdims=True) / AXLE
        return speeds.reshape(BATCH, -1), turned.astype("float32")


class Dense(fluid.dygraph.Layer):
    def __init__(self, name, inputs, outputs):
        super().__init__(name)
        self.weight = self.create_parameter(attr=None, shape=[inputs, outputs], dtype="float32")

    def forward(self, x):
        return fluid.layers.matmul(x, self.weight)


class Odometry(fluid.dygraph.Layer):
    def __init__(self, name):
        super().__init__(name)
        self.first = Dense("first", 2 * STEPS, 24)
        self.second = Dense("second", 24, 24)
        self.out = Dense("out", 24, 1)
        self.direct = Dense("direct", 2 * STEPS, 1)

    def forward(self, speeds):
        hidden = fluid.layers.tanh(self.first(speeds))
        hidden = hidden + fluid.layers.tanh(self.second(hidden))
        return self.out(hidden) + self.direct(speeds)


def wrap(angles):
    period = fluid.layers.fill_constant(angles.shape, "float32", FULL_TURN)
    return fluid.layers.elementwise_mod(angles, period)


def angular_loss(predicted, turned):
    error = predicted - turned
    smooth = 1.0 - fluid.layers.cos(error)
    return fluid.layers.reduce_mean(smooth + 0.05 * fluid.layers.square(error))


def train(model, optimizer, track):
    history = []
    for _ in range(10):
        speeds, turned = track.batch()
        target = to_variable(turned)
        target.stop_gradient = True
        loss = angular_loss(model(to_variable(speeds)), target)
        loss.backward()
        optimizer.minimize(loss)
        model.clear_gradients()
        history.append(float(loss.numpy()[0]))
    return sum(history) / len(history)


def evaluate(model, track):
    model.eval()
    speeds, turned = track.batch()
    true_heading = wrap(to_variable(turned)).numpy()
    np.testing.assert_allclose(true_heading, np.mod(turned, FULL_TURN), atol=1e-4)
    heading = wrap(model(to_variable(speeds))).numpy()
    gap = np.abs(heading - true_heading)
    model.train()
    return np.degrees(np.minimum(gap, FULL_TURN - gap)).mean()


def main():
    with fluid.dygraph.guard(fluid.CPUPlace()):
        model = Odometry("odometry")
        try:
            optimizer = fluid.optimizer.Adam(0.02, parameter_list=model.parameters())
        except TypeError:  # before 1.7
            optimizer = fluid.optimizer.Adam(0.02)
        for epoch in range(EPOCHS):
            print("epoch", epoch, "loss", round(train(model, optimizer, Track(epoch)), 3))
        print("mean error in degrees", evaluate(model, Track(100)))


main()
