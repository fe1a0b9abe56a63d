"""On every series, a wheel without its GPU code gives what the whole wheel gives."""

import re

import pytest

from tests.support.product import ROOT, image_tags

OLD = """\
import numpy as np
import paddle.fluid as fluid
from paddle.fluid import layers

main, startup = fluid.default_main_program(), fluid.default_startup_program()
main.random_seed = startup.random_seed = 1
x = layers.data("x", [3, 8, 8])
seen = [layers.conv2d(x, 4, 3)]
for step in (layers.batch_norm, layers.tanh, lambda t: layers.pool2d(t, 2), layers.layer_norm):
    seen.append(step(seen[-1]))
seen.append(layers.softmax(layers.fc(seen[-1], 5)))
_, pairs = fluid.optimizer.Adam(0.01).minimize(layers.reduce_mean(layers.square(seen[-1])))
executor = fluid.Executor(fluid.CPUPlace())
executor.run(startup)
for _ in range(3):
    feed = {"x": np.random.rand(4, 3, 8, 8).astype("float32")}
    values = executor.run(feed=feed, fetch_list=seen + [gradient for _, gradient in pairs])
OUTPUTS = dict(enumerate(values))
"""
NEW = """\
import numpy as np
import paddle
from paddle import nn

model = nn.Sequential(
    nn.Conv2D(3, 4, 3), nn.BatchNorm2D(4), nn.GELU(), nn.MaxPool2D(2), nn.Flatten(2),
    nn.TransformerEncoderLayer(9, 3, 8), nn.LayerNorm(9), nn.Linear(9, 5), nn.Softmax(),
)
optimizer = paddle.optimizer.Adam(0.01, parameters=model.parameters())
for _ in range(3):
    y = model(paddle.to_tensor(np.random.rand(4, 3, 8, 8).astype("float32")))
    y.square().mean().backward()
    optimizer.step()
OUTPUTS = dict(enumerate([y, *model.parameters(), *(p.grad for p in model.parameters()[:2])]))
"""
IMPORT = """\
import paddle
try:
    from paddle.base import core
except ImportError:
    from paddle.fluid import core
"""
FAILING = {
    "native-crash": IMPORT + "core.ProgramDesc().block(1 << 50).op(0)",
    "native-error": IMPORT + "core.ProgramDesc(b'no program')",
    "aborts": IMPORT + "import os\nos.abort()",
    "asks-for-a-card": IMPORT + "core.CUDAPlace(0)",
}
VOLATILE = re.compile(
    rb"""
      0x[0-9a-f]+ | PID\ \d+ | \d{10}                       # an address, a process, a time
    | WARNING:\ Logging\ before.*\n | .*default_variables.*\n  # from a timer in the thread of brpc
    | [IWEF]\d{4}\ [\d:.\ ]+                                # the start of a line of glog's
    """,
    re.VERBOSE,
)


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    "release", ["1.7.2", "1.8.4", "2.0.2", "2.1.3", "2.2.0", "2.3.2", "2.4.2", "2.5.2", "2.6.1"]
)
def test_outcomes_numbers_and_native_stacks_are_equal(docker_product, engine, release):
    product = docker_product
    texts = FAILING | {"training": OLD if release < "2" else NEW}
    scripts = [product.write(f"{name}.py", text) for name, text in texts.items()]
    scripts.append(ROOT / "tests/cases/prelu-element-rank3.py")

    def answers(*options):
        where = ("--paddle", release, "--device", "cpu", "--no-adapt", "cpu-place")
        product("run", *scripts, *where, "--fresh", *options)
        return {
            name: (cell["outcome"], cell.get("outputs"), VOLATILE.sub(b"", product.log(cell)))
            for name, cell in product.cells().items()
        }

    cut, whole = answers(), answers("--whole-wheels")
    key = product.results()["environments"][0]["key"]
    for tag in (tag for tag in image_tags(engine) if tag.endswith(key)):
        engine.images.remove(tag)
    assert cut == whole
    assert cut["training"][0] == "pass"
    assert cut["training"][1]
    assert cut["native-crash"][0] == cut["aborts"][0] == "crash"
