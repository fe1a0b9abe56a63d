"""A keyword spotter on spectrogram frames, as a static graph."""

import collections
import math

import numpy as np
import paddle.fluid as fluid

Settings = collections.namedtuple("Settings", "frames bands hidden words batch epochs rate")
SETTINGS = Settings(frames=20, bands=13, hidden=32, words=6, batch=8, epochs=2, rate=0.01)


def synthesise(word, rng):
    time = np.linspace(0, 1, SETTINGS.frames)[:, None]
    bands = np.arange(SETTINGS.bands)[None, :]
    clean = np.sin(2 * math.pi * (word + 1) * time + bands)
    return (clean + 0.1 * rng.randn(*clean.shape)).astype("float32")


def make_reader(count, seed):
    def read():
        rng = np.random.RandomState(seed)
        for _ in range(count):
            words = rng.randint(SETTINGS.words, size=SETTINGS.batch)
            frames = np.stack([synthesise(word, rng) for word in words])
            yield {"frames": frames, "word": words.reshape(-1, 1).astype("int64")}

    return read


def activate(x, kind, name):
    if kind == "relu":
        return fluid.layers.relu(x)
    if kind == "prelu":
        slope = fluid.ParamAttr(name=name + "_slope", initializer=fluid.initializer.Constant(0.25))
        return fluid.layers.prelu(x, mode="element", param_attr=slope)
    raise ValueError("unknown activation " + kind)


def frame_layer(x, size, kind, name):
    weight = fluid.ParamAttr(name=name + "_w", regularizer=fluid.regularizer.L2Decay(1e-4))
    y = fluid.layers.fc(x, size, num_flatten_dims=2, param_attr=weight)
    y = fluid.layers.layer_norm(y, begin_norm_axis=2)
    return activate(y, kind, name)


def attention_pool(x):
    scores = fluid.layers.fc(x, 1, num_flatten_dims=2)
    weights = fluid.layers.softmax(fluid.layers.transpose(scores, [0, 2, 1]))
    pooled = fluid.layers.matmul(weights, x)
    return fluid.layers.squeeze(pooled, [1])


def build_network(frames, word):
    mean = fluid.layers.reduce_mean(frames, dim=1, keep_dim=True)
    x = frames - fluid.layers.expand(mean, [1, SETTINGS.frames, 1])
    x = frame_layer(x, SETTINGS.hidden, "relu", "front")
    x = fluid.layers.dropout(x, 0.1)
    x = x + frame_layer(x, SETTINGS.hidden, "relu", "middle")
    x = frame_layer(x, SETTINGS.hidden, "prelu", "back")
    logits = fluid.layers.fc(attention_pool(x), SETTINGS.words)
    loss = fluid.layers.mean(fluid.layers.softmax_with_cross_entropy(logits, word))
    accuracy = fluid.layers.accuracy(fluid.layers.softmax(logits), word)
    return loss, accuracy


class Trainer:
    def __init__(self):
        self.main, self.startup = fluid.Program(), fluid.Program()
        with fluid.program_guard(self.main, self.startup):
            shape = [SETTINGS.batch, SETTINGS.frames, SETTINGS.bands]
            frames = fluid.data("frames", shape, "float32")
            word = fluid.data("word", [SETTINGS.batch, 1], "int64")
            self.loss, self.accuracy = build_network(frames, word)
            self.test = self.main.clone(for_test=True)
            fluid.optimizer.Adam(SETTINGS.rate).minimize(self.loss)
        self.executor = fluid.Executor(fluid.CPUPlace())
        self.executor.run(self.startup)

    def run_epoch(self, program, reader):
        rows = []
        for feed in reader():
            rows.append(self.executor.run(program, feed, [self.loss, self.accuracy]))
        return np.mean(rows, axis=0).ravel()

    def fit(self):
        best = 0.0
        for epoch in range(SETTINGS.epochs):
            loss, _ = self.run_epoch(self.main, make_reader(10, epoch))
            _, accuracy = self.run_epoch(self.test, make_reader(3, 99))
            best = max(best, accuracy)
            print(f"epoch {epoch}: loss {loss:.3f}, accuracy {accuracy:.2f}")
        return best


if __name__ == "__main__":
    print("best accuracy", Trainer().fit())
