"""A small bug report, and ways for the stand-in runtime to behave towards it."""

from paddle_matrix.vocabulary import version_key

CODE = "```python\nimport paddle\nx = paddle.ones([2])\nprint(x.sum())\n```\n"
MESSAGE = "The axis must lie within the rank of the input tensor"
FAILS = f"{CODE}```\nValueError: {MESSAGE}\n```\n"


def failing(condition):
    return lambda seen: MESSAGE if condition(seen) else True


def during(first, last="9"):
    return failing(lambda s: version_key(first) <= version_key(s.paddle) <= version_key(last))


def report_on(release):
    return f"Paddle {release}\n\n{FAILS}"
