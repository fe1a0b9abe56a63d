import paddle

rounded = paddle.round(paddle.to_tensor([0.5, 2.5])).tolist()
assert rounded == [0.0, 2.0], rounded
