"""`diff` on real Paddle."""

import json

import pytest

from paddle_matrix import api
from paddle_matrix.planning.gpus import Gpu
from tests.support.product import BOTH, NO_ENGINE
from tests.support.tracing import AWKWARD

NEW = ("--paddle", "2.6.2,3.3.1")
# One release, on which a variable stands in for what two would do differently.
EITHER_SIGN = ("--env", "SIGN=1", "--env", "SIGN=-1")

REMAINDER = """\
    import numpy as np
    import paddle.fluid as fluid
    from model import Wrap

    with fluid.dygraph.guard():
        x = fluid.dygraph.to_variable(np.array([-5.5, 4], "float32"))
        print(Wrap("wrap")(x * 2).numpy())
    """
MODEL = """\
    import paddle.fluid as fluid

    class Wrap(fluid.dygraph.Layer):
        def forward(self, x):
            return fluid.layers.elementwise_mod(x, x * 0 + 3) + 1
    """


@pytest.fixture
def diff(docker_product):
    def diff(text, *options):
        docker_product.write("bug.py", text)
        return json.loads(docker_product("diff", "bug.py", "--json", *options).out)

    return diff


@pytest.mark.slow
def test_it_sees_into_the_forward_of_an_imported_layer(diff, product):
    product.write("model.py", MODEL)
    found = diff(REMAINDER, *BOTH)
    assert (found["file"], found["line"], found["call"]) == ("model.py", 5, "elementwise_mod")
    before, after = found["sides"]
    assert [(each["dtype"], each["shape"]) for each in before["inputs"]] == [("float32", [2])] * 2
    assert (before["value"]["text"], after["value"]["text"]) == ("[-2., 2.]", "[1., 2.]")
    assert set(product.outcomes().values()) == {"pass"}


@pytest.mark.slow
def test_a_gradient_is_compared_after_backward(docker_product):
    docker_product.write(
        "bug.py",
        """\
        import os
        import paddle

        class Flip(paddle.autograd.PyLayer):
            forward = staticmethod(lambda _, x: x * 1)
            backward = staticmethod(eval("lambda _, g: g * float(os.environ['SIGN'])"))

        net = paddle.nn.Sequential(paddle.nn.Linear(2, 1))
        Flip.apply(net(paddle.ones([3, 2]))).sum().backward()
        """,
    )
    said = docker_product("diff", "bug.py", "--paddle", "3.3.1", *EITHER_SIGN).out
    assert "`backward` at bug.py:9" in said
    assert "the gradient of net.0.weight: tensor float32 [2, 1]: [[-3.], [-3.]]" in said
    assert "These differ too: the gradient of net.0.bias." in said


def test_it_says_that_a_static_graph_is_closed_to_it(diff):
    found = diff(
        """\
        import numpy as np
        import paddle.fluid as fluid
        x = fluid.layers.data("x", [1])
        y = fluid.layers.elementwise_mod(x, x * 0 + 3)
        fluid.Executor(fluid.CPUPlace()).run(feed={"x": -np.ones((1, 1), "f")}, fetch_list=[y])
        """,
        *BOTH,
    )
    assert (found["line"], found["call"]) == (5, "run")
    assert any("static graph" in note for note in found["notes"])


@pytest.mark.parametrize("use", ["assert not", "print"])
def test_nothing_is_claimed_if_tracing_changes_the_run(diff, use):
    text = f"def f(): return abs(1)\n{use}(len(f.__code__.co_names) - 1)"
    found = diff(text, "--paddle", "1.6.1", *EITHER_SIGN)
    assert (found["answer"], found["line"]) == ("unknown", None)
    assert found["summary"].startswith("Tracing changes")


@pytest.mark.parametrize("failure", ["1 / 0", "os.abort()"])
def test_a_call_that_fails_on_one_side_is_named(diff, failure):
    text = f"""\
        import os
        op = eval("lambda n: n if os.environ['SIGN'] == '1' else {failure}")
        y = abs(op(2 + 3))
        """
    found = diff(text, "--paddle", "1.6.1", *EITHER_SIGN)
    assert (found["line"], found["call"]) == (3, "op")


@pytest.mark.parametrize("releases", ["1.7.2", "1.6.1,1.7.2,3.3.1"])
def test_it_takes_exactly_two_environments(product, releases):
    product.write("bug.py", "import paddle")
    assert (
        "compares two environments" in product("diff", "bug.py", "--paddle", releases, status=2).err
    )


def test_with_no_engine_there_is_no_answer(product):
    product.write("bug.py", "import paddle")
    words = ("diff", "bug.py", *BOTH, "--runtime", "docker", "--json")
    found = json.loads(product(*words, env=NO_ENGINE, status=3).out)
    assert (found["answer"], found["line"]) == ("unknown", None)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        ("--paddle", "1.7.2", "--python", "3.6,3.7"),
        ("--paddle", "1.7.2,3.3.1"),
        ("--paddle", "3.3.1", "--python", "3.9,3.13"),
    ],
)
def test_every_python_numbers_the_expressions_alike(diff, options):
    found = diff(AWKWARD, *options)
    assert found["answer"] == "none-found"
    assert not any("different paths" in note for note in found["notes"])


@pytest.mark.slow
def test_it_names_the_call_behind_a_real_regression(docker_product, request):
    script = request.config.rootpath / "tests/cases/cross-entropy-mean-ignored-rows.py"
    found = json.loads(docker_product("diff", script, *NEW, "--json").out)
    assert (found["line"], found["call"]) == (6, "cross_entropy")


@pytest.mark.slow
def test_it_names_the_sublayer_within_a_layer_of_paddle(diff):
    found = diff(
        """\
        import paddle
        from paddle import nn
        Slice = type("Slice", (nn.Layer,), {"forward": eval("lambda _, x: x[2:-9:-1]")})
        y = nn.Sequential(nn.ReLU(), Slice(), nn.Tanh())(paddle.ones([4]))
        """,
        *NEW,
    )
    assert found["line"] == 4
    assert any("first to differ is 1 (Slice)" in note for note in found["notes"])


@pytest.mark.slow
def test_a_sound_training_run_has_no_difference(diff):
    found = diff(
        """\
        import paddle
        from paddle import nn
        net = nn.Sequential(nn.Conv2D(1, 4, 3), nn.BatchNorm2D(4), nn.Flatten(), nn.Linear(144, 3))
        data = paddle.io.TensorDataset([paddle.rand([40, 1, 8, 8]), paddle.randint(0, 3, [40])])
        optimizer = paddle.optimizer.Momentum(0.01, parameters=net.parameters())
        for images, labels in paddle.io.DataLoader(data, batch_size=4):
            loss = nn.functional.cross_entropy(net(images), labels)
            loss.backward()
            optimizer.step()
            optimizer.clear_grad()
            print(loss)
        """,
        *NEW,
    )
    assert (found["answer"], found["line"]) == ("none-found", None)


@pytest.mark.parametrize("devices", ["cpu,gpu", "GPU, cpu"])
def test_it_compares_the_two_devices_whatever_the_matrix_names(product, stand_in, devices):
    stand_in.cards = [Gpu(0, "GPU-v", "V100", "580.1", "7.0")]
    product.write("matrix.yaml", "devices: [cpu]")
    options = api.Options(paddle="2.6.2", device=devices)
    found = api.diff(script := product.write("bug.py", "import paddle"), options)
    assert [(c.device, c.outcome) for c in found.cells] == [("cpu", "pass"), ("gpu", "pass")]
    with pytest.raises(api.InputError, match="on one device"):
        api.bisect(script, options)
