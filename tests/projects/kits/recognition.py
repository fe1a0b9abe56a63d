# /// script
# dependencies = ["paddleocr==2.10.0"]
# ///
"""The wheel has no networks, only the pipeline that runs exported ones. So it gets one of ours."""

import os

# Export as .pdmodel, which this kit's own models are. It cannot run the format of Paddle 3.
os.environ["FLAGS_enable_pir_api"] = "0"

import cv2
import numpy as np
import paddle
from paddleocr.paddleocr import parse_args
from paddleocr.tools.infer.predict_rec import TextRecognizer

assert hasattr(cv2, "ximgproc")  # of the three packages of OpenCV, the most complete is in effect


class Recognizer(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.columns = paddle.nn.Conv2D(3, 11, (48, 8), stride=8)

    def forward(self, x):
        return paddle.nn.functional.softmax(self.columns(x).squeeze(2).transpose([0, 2, 1]))


paddle.seed(1)
paddle.jit.save(Recognizer(), "rec/inference", [paddle.static.InputSpec([None, 3, 48, None])])
with open("digits.txt", "w") as digits:
    digits.write("\n".join("0123456789"))

settings = parse_args(mMain=False)
vars(settings).update(
    rec_model_dir="rec", rec_char_dict_path="digits.txt", use_space_char=False, use_gpu=False
)
picture = cv2.putText(np.zeros((48, 96, 3), "uint8"), "42", (4, 36), 0, 1, (255, 255, 255))
((text, score),), _ = TextRecognizer(settings)([picture])
assert text.isdigit()
print(text, round(score, 4))
