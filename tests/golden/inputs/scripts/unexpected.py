# /// script
# [tool.paddle-matrix]
# expect = [
#   { paddle = "2.6.2", outcome = "error", exception = "ValueError" },
#   { paddle = "3.3.1", outcome = "pass", prints = "rounded 3.0" },
# ]
# ///
import paddle

print("rounded", float(paddle.round(paddle.to_tensor(2.5))))
