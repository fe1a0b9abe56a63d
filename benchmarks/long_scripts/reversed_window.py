"""Forecasts a series from a window that is read in both directions. It prints, and never fails."""

import numpy as np
import paddle
from paddle import nn

WINDOW, HIDDEN, BATCH = 8, 12, 16


def make_series(length, seed):
    rng = np.random.RandomState(seed)
    time = np.arange(length)
    trend = 0.01 * time
    season = np.sin(time / 4) + 0.5 * np.sin(time / 9)
    return (trend + season + 0.05 * rng.randn(length)).astype("float32")


class Windows(paddle.io.Dataset):
    def __init__(self, series):
        self.series = series

    def __len__(self):
        return len(self.series) - WINDOW

    def __getitem__(self, index):
        return self.series[index : index + WINDOW], self.series[index + WINDOW : index + WINDOW + 1]


class Direction(nn.Layer):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(WINDOW, HIDDEN), nn.Tanh(), nn.Linear(HIDDEN, HIDDEN))

    def forward(self, window):
        level = window.mean(axis=1, keepdim=True)
        return self.layers(window - level) + level


class Forecaster(nn.Layer):
    def __init__(self):
        super().__init__()
        self.onward = Direction()
        self.backward_in_time = Direction()
        self.head = nn.Linear(2 * HIDDEN, 1)

    def forward(self, window):
        both = [self.onward(window), self.backward_in_time(paddle.flip(window, 1))]
        return self.head(paddle.concat(both, axis=1))


def fit(model, series, epochs):
    loader = paddle.io.DataLoader(Windows(series), batch_size=BATCH, drop_last=True)
    optimizer = paddle.optimizer.Adam(0.01, parameters=model.parameters())
    for _ in range(epochs):
        for window, target in loader:
            nn.functional.mse_loss(model(window), target).backward()
            optimizer.step()
            optimizer.clear_grad()


def forecast(model, series, steps):
    window = paddle.to_tensor(series[-WINDOW:]).unsqueeze(0)
    values = []
    with paddle.no_grad():
        for _ in range(steps):
            value = model(window)
            values.append(value[0])
            window = paddle.concat([window[:, 1:], value], axis=1)
    return paddle.concat(values)


def newest_first(values, most):
    return values[-1 : -most - 1 : -1]


def describe(values):
    recent = newest_first(values, 6)
    print("steps shown:", len(recent))


def main():
    paddle.seed(0)
    series = make_series(120, seed=2)
    model = Forecaster()
    fit(model, series, epochs=2)
    model.eval()
    describe(forecast(model, series, steps=6))


if __name__ == "__main__":
    main()
