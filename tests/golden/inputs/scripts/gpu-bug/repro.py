# /// script
# [tool.paddle-matrix]
# title = "An error of cuDNN"
# reported = { paddle = "2.6.2", device = "gpu", outcome = "error", message = "CUDNN_STATUS_BAD_PARAM" }
# ///
import paddle

paddle.set_device("gpu")
paddle.nn.BatchNorm1D(2)(paddle.ones([3, 2]))
