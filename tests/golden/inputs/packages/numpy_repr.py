import paddle

print([paddle.ones([2]).numpy().sum()])
