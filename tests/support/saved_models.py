"""Scripts that save small models on any release, and ways to read what `compat` answers."""

import json
import shutil

from paddle_matrix.storage import Cache

OLD_AND_NEW = ("--paddle", "1.6.1,3.3.1")
NEW = ("--paddle", "3.3.1")

# Paddle 3.3 rounds halves to the even number, and 1.6.1 rounds them away from zero.
SAVE = """
import paddle

if hasattr(paddle, "static"):
    class Net(paddle.nn.Layer):
        def __init__(self):
            super().__init__()
            self.fc = paddle.nn.Linear(16, 4)

        def forward(self, x):
            return self.fc(paddle.round(paddle.floor(x * 4) / 2))

    net = Net()
    paddle.save(net.state_dict(), "out/net.pdparams")
    paddle.jit.save(net, "out/net", [paddle.static.InputSpec([None, 16], "float32", "x")])
else:
    from paddle import fluid
    from paddle.fluid import layers

    y = layers.fc(layers.round(layers.floor(fluid.data("x", [None, 16]) * 4) / 2), 4)
    executor = fluid.Executor(fluid.CPUPlace())
    executor.run(fluid.default_startup_program())
    fluid.io.save_inference_model("out", ["x"], [y], executor, None, "net.pdmodel", "net.pdiparams")
"""


def compat(product, *arguments, status=0):
    return json.loads(product("compat", *arguments, "--json", status=status).out)


def by_load(found):
    """Each pair by what saved it, what loaded it, and how."""
    return {(p["saved_on"], p["loaded_on"], p["loader"]): p for p in found["pairs"]}


def answers(found):
    return {key: pair["answer"] for key, pair in by_load(found).items()}


def copy_saved(product, release, target):
    """Copy what the last command has saved on a release, as a user would have those files."""
    (cell,) = (c for c in product.results()["cells"] if c["saves"] and c["paddle"] == release)
    evidence = (product.folder / "reports" / cell["log"]).with_suffix(".json")
    name = json.loads(evidence.read_text())["handed_back"]
    shutil.copytree(Cache.from_environment().saved / name / "work", target, dirs_exist_ok=True)
