import csv

import numpy as np

TARGET = "price"


def load(path):
    rows, prices = [], []
    with open(path) as stream:
        for record in csv.DictReader(stream):
            prices.append([float(record.pop(TARGET))])
            rows.append([float(value) for value in record.values()])
    return np.array(rows, "float32"), np.array(prices, "float32")


def standardise(values):
    return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-6)


def split(features, prices, share):
    cut = int(len(features) * share)
    return (features[:cut], prices[:cut]), (features[cut:], prices[cut:])


def batches(features, prices, size):
    for start in range(0, len(features), size):
        yield features[start : start + size], prices[start : start + size]


if __name__ == "__main__":
    print(load("houses.csv")[0].shape)
