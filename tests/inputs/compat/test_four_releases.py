"""The failures and remedies that need more releases than the quick tests have."""

import pytest

from paddle_matrix.inputs.compat.inside.loaders import PREDICTOR
from tests.support.saved_models import SAVE as ROUNDING
from tests.support.saved_models import by_load, compat

pytestmark = pytest.mark.slow

SAVE = """
import paddle
from paddle import nn

pooling = nn.Sequential(nn.Conv2D(3, 4, 3), nn.AdaptiveAvgPool2D(1), nn.Flatten())
upsampling = nn.Sequential(nn.Conv2D(3, 4, 3), nn.Upsample(scale_factor=2.0))
{0}.eval()
paddle.jit.save({0}, "net", [paddle.static.InputSpec([None, 3, 8, 8], "float32", "x")])
"""


def test_each_way_back_has_its_cause_and_its_remedy(docker_product):
    docker_product.write("save.py", SAVE.format("pooling"))
    found = compat(docker_product, "--save", "save.py", "--paddle", "2.4.2,2.6.2,3.0.0,3.3.1")
    pairs = by_load(found)
    crash = pairs["3.3.1", "2.6.2", PREDICTOR]
    assert ("SIGSEGV" in crash["detail"], ".json" in crash["cause"]) == (True, True)
    assert crash["remedies"] == ["save with `FLAGS_enable_pir_api=0`"]
    assert "version 4 of the .json format" in pairs["3.3.1", "3.0.0", "jit.load"]["cause"]
    assert "XShape" in pairs["2.6.2", "2.4.2", "jit.load"]["cause"]
    assert found["upgrade"]["answer"] == "with-a-remedy"


def test_onednn_is_blamed_where_turning_it_off_helps(docker_product):
    docker_product.write("save.py", SAVE.format("upsampling"))
    found = compat(docker_product, "--save", "save.py", "--paddle", "3.0.0,3.3.1")
    pair = by_load(found)["3.0.0", "3.3.1", "paddle.inference with oneDNN"]
    assert (pair["answer"], pair["cause"].startswith("oneDNN is the cause")) == ("fails", True)
    assert "turn oneDNN off with `config.disable_mkldnn()`" in pair["remedies"]


def test_a_model_around_round_differs_and_so_does_onednn(docker_product):
    docker_product.write("save.py", ROUNDING)
    pairs = by_load(compat(docker_product, "--save", "save.py", "--paddle", "2.6.2,3.3.1"))
    assert pairs["2.6.2", "3.3.1", PREDICTOR]["answer"] == "differs"
    assert "On 2.6.2 itself" in pairs["2.6.2", "2.6.2", "paddle.inference with oneDNN"]["note"]
