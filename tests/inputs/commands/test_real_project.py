"""A small training project, unedited, on the releases that its owner has to choose from."""

import json
import runpy
import shutil

import pytest

from tests.support.product import ROOT

pytestmark = pytest.mark.slow

TRAIN = "python -m shop.train --config configs/base.yaml --epochs 1"
WORKER = """
import paddle
import paddle.distributed as dist

dist.init_parallel_env()
total = paddle.to_tensor([float(dist.get_rank() + 1)])
dist.all_reduce(total)
assert float(total) == 3
assert dist.get_rank() == 0, "the second worker"
"""


@pytest.fixture
def shop(docker_product, monkeypatch):
    shutil.copytree(ROOT / "tests/projects/shop", docker_product.folder, dirs_exist_ok=True)
    monkeypatch.chdir(docker_product.folder)
    runpy.run_path("make_data.py")
    return docker_product


def test_it_trains_exports_and_evaluates(shop):
    where = ("--paddle", "2.4.2,2.6.2,3.3.1", "--device", "cpu", "--data", "data", "--no-controls")
    shop("run", *where, "--", f"{TRAIN} && python export.py")
    shop("run", "notebooks/eval.ipynb", *where)
    assert list(shop.outcomes().values()) == ["pass"] * 6
    evaluated, trained = shop.results()["findings"]
    assert (evaluated["verdict"], trained["verdict"]) == ("changed", "changed")
    assert trained["differences"][0]["script_file"] == "shop/train.py"
    assert not (shop.folder / "output").exists()


def test_equal_releases_pass_under_the_launcher(shop):
    shop("run", "scripts/train.sh", "--paddle", "3.3.0,3.3.1", "--device", "cpu", "--data", "data")
    assert shop.finding()["verdict"] == "passes"


def test_diff_names_the_call_within_the_project(shop):
    where = ("--paddle", "2.6.2,3.3.1", "--data", "data", "--json")
    found = json.loads(shop("diff", *where, "--", *TRAIN.split()).out)
    assert (found["file"], found["call"]) == ("shop/train.py", "cross_entropy")


@pytest.mark.parametrize("release", ["2.4.2", "3.3.1"])
def test_a_workers_own_error_is_shown(docker_product, release):
    docker_product.write("work.py", WORKER)
    launch = "python -m paddle.distributed.launch --gpus 0,1 work.py"
    docker_product("run", "--paddle", release, "--device", "cpu", "--", *launch.split())
    cell = docker_product.cells()["work"]
    assert (cell["outcome"], cell["failure"]["script_line"]) == ("wrong-result", 9)
    assert "worker 1" in cell["notes"][0]


def test_a_spawned_workers_own_error_is_shown(docker_product):
    code = """\
        import paddle.distributed as dist
        def work():
            return [0][dist.get_rank()]
        if __name__ == "__main__":
            dist.spawn(work, nprocs=2, backend="gloo")
        """
    docker_product.write("work.py", code)
    docker_product("run", "work.py", "--paddle", "3.3.1", "--device", "cpu")
    failure = docker_product.cells()["work"]["failure"]
    assert (failure["exception"], failure["script_line"]) == ("IndexError", 3)
    assert failure["message"] == "list index out of range"


def test_a_status_is_not_laid_to_a_probe_of_paddles(docker_product):
    """Paddle 2.4 starts a Python to see whether OpenCV is there."""
    docker_product.write("check.py", "import paddle\nraise SystemExit(1)")
    docker_product("run", "--paddle", "2.4.2", "--device", "cpu", "--", "python", "check.py")
    assert "cv2" not in json.dumps(docker_product.cells()["check"]["failure"])


EXPORT = """
import paddle
spec = [paddle.static.InputSpec([None, 2], "float32")]
paddle.jit.save(paddle.nn.Linear(2, 1), "infer/model", input_spec=spec)
"""


@pytest.mark.parametrize(
    ("step", "verdict"),
    [
        ("cp infer/* deploy", "passes"),
        ("cp infer/model.pd* deploy", "changed"),
        ("if [ -f infer/model.pdmodel ]; then cp infer/*.pdiparams deploy; fi", "changed"),
    ],
)
def test_a_model_that_only_one_release_deploys_is_a_change(docker_product, step, verdict):
    docker_product.write("export.py", EXPORT)
    where = ("--paddle", "2.6.2,3.3.1", "--device", "cpu", "--no-controls")
    docker_product("run", *where, "--", f"python export.py; mkdir deploy; {step}")
    assert docker_product.finding()["verdict"] == verdict
