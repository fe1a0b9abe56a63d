"""Fits house prices with a static graph, from a CSV file and two modules beside this script."""

import argparse

import dataset
import numpy as np
import paddle
from network import build


def parse_args():
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", default="houses.csv")
    parser.add_argument("--width", type=int, default=16)
    parser.add_argument("--depth", type=int, default=2)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--epochs", type=int, default=3)
    return parser.parse_args()


def run_epoch(executor, program, data, size, fetched):
    results = []
    for features, prices in dataset.batches(*data, size):
        feed = {"features": features, "price": prices}
        results.append(executor.run(program, feed=feed, fetch_list=[fetched])[0])
    return float(np.mean(results))


def main(args):
    paddle.enable_static()
    features, prices = dataset.load(args.data)
    train, test = dataset.split(dataset.standardise(features), dataset.standardise(prices), 0.8)
    loss, error = build(features.shape[1], args.width, args.depth)
    program = paddle.static.default_main_program()
    paddle.optimizer.SGD(0.05).minimize(loss)
    executor = paddle.static.Executor(paddle.CPUPlace())
    executor.run(paddle.static.default_startup_program())
    for epoch in range(args.epochs):
        print(f"epoch {epoch}: loss {run_epoch(executor, program, train, args.batch, loss):.3f}")
    print("test error", run_epoch(executor, program, test, args.batch, error.name))


if __name__ == "__main__":
    main(parse_args())
