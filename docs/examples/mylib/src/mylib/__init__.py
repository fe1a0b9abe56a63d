import paddle


def loss(logits: list[list[float]], labels: list[int]) -> float:
    """The mean cross entropy of the rows whose label is not -100."""
    rows, wanted = paddle.to_tensor(logits), paddle.to_tensor(labels)
    return float(paddle.nn.functional.cross_entropy(rows, wanted))
