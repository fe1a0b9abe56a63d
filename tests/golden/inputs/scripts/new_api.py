import paddle

print(paddle.isin(paddle.to_tensor([1, 2]), paddle.to_tensor([2])).tolist())
