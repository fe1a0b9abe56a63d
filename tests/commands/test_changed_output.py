"""`changed` on real Paddle."""

import pytest

from benchmarks.docstrings import write_examples
from tests.support.product import BOTH


def test_a_value_is_a_change_and_a_form_or_a_time_is_not(docker_product):
    start = """\
        import time
        import numpy as np
        import paddle.fluid as fluid
        with fluid.dygraph.guard():
            x = fluid.dygraph.to_variable(np.array([-5.5, 4], "float32"))
            print(x * 2, time.time(), object(), np.random.default_rng().random())
        """
    docker_product.write("same.py", start)
    docker_product.write("mod.py", start + "    print(fluid.layers.elementwise_mod(x, x * 0 + 3))")
    docker_product("run", "same.py", "mod.py", *BOTH, "--no-controls")
    findings = {finding["scenario"]: finding for finding in docker_product.results()["findings"]}
    assert (findings["same"]["verdict"], findings["mod"]["verdict"]) == ("passes", "changed")
    (difference,) = findings["mod"]["differences"]
    assert difference["script_line"] == 7
    assert "from -2.5 to 0.5" in difference["change"]


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_the_examples_in_paddles_docstrings(docker_product):
    """The list is model-labelled, from reading every pair of logs that differ as text."""
    scripts = write_examples(docker_product.folder / "examples")
    docker_product("run", *scripts, "--paddle", "2.6.2,3.3.1", "--device", "cpu", "--no-controls")
    findings = docker_product.results()["findings"]
    assert {f["scenario"] for f in findings if f["verdict"] in ("changed", "slower")} == {
        *("paddle.linalg.norm", "paddle.round"),  # other values
        *("paddle.nn.HSigmoidLoss", "paddle.nn.functional.hsigmoid_loss"),  # `uniform` has others
        *("paddle.nonzero", "paddle.where"),  # another shape
        *("paddle.linalg.matrix_rank", "paddle.nanquantile", "paddle.quantile", "paddle.shape"),
    }
