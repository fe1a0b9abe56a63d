# /// script
# [tool.paddle-matrix]
# title = "elementwise_mul mismatch in an ArcFace loss"
# diagnosis = """A mistake in the script. gather picks whole rows, not one value of each row. \
#   While the graph is built, the -1 of the batch dimension hides the wrong size."""
#
# [[tool.paddle-matrix.expect]]
# paddle = "1.6.1,1.7.0,1.7.1,1.7.2,1.8.0,1.8.5,2.1.3,2.2.0"
# device = "cpu"
# outcome = "error"
# operator = "elementwise_mul"
# message = "dimension mismatch"
# ///
import numpy as np
from paddle import fluid
from paddle.fluid import layers

BATCH, CLASSES, MARGIN = 8, 5, 0.5  # with the report's 10,575 classes one tensor takes 3.6 GB
cosines = np.random.RandomState(0).uniform(-0.9, 0.9, (BATCH, CLASSES)).astype("float32")
labels = np.arange(BATCH, dtype="int64").reshape(-1, 1) % CLASSES

cosine = layers.data("cosine", [CLASSES])
label = layers.data("label", [1], dtype="int64")
mask = layers.one_hot(label, CLASSES)
picked = layers.reshape(layers.gather(cosine, label), [-1, 1])  # 40 values, where 8 are meant
sine = layers.sqrt(1.0 - layers.square(picked))
shift = picked * float(np.cos(MARGIN) - 1) - sine * float(np.sin(MARGIN))
logits = cosine + layers.elementwise_mul(mask, layers.expand(shift, [1, CLASSES]), axis=0)

place = fluid.CUDAPlace(0) if fluid.core.is_compiled_with_cuda() else fluid.CPUPlace()
(result,) = fluid.Executor(place).run(
    feed={"cosine": cosines, "label": labels}, fetch_list=[logits]
)
OUTPUTS = {"logits": result}

expected = np.where(labels == np.arange(CLASSES), np.cos(np.arccos(cosines) + MARGIN), cosines)
np.testing.assert_allclose(result, expected, atol=1e-5)
