import paddle

print(float(paddle.ones([3]).sum()))
