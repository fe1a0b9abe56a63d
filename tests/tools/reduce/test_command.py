"""`reduce`, on real Paddle."""

import json
import signal
import subprocess
import sys

import pytest

from paddle_matrix import api
from paddle_matrix.execution.host import Host
from paddle_matrix.session.request import read_request
from paddle_matrix.tools.reduce.search.trials import RunSettings, Trials, TrialSide
from tests.support.product import ROOT, TINY
from tests.support.programs import program_from

LONG = ROOT / "benchmarks/long_scripts"
FLUID = "import numpy as np\nimport paddle.fluid as fluid\n"
# On 1.6.1 the remainder of a negative float keeps its sign. On 1.7.2 it does not.
REMAINDER = f"""{FLUID}
def tensor(values):
    return fluid.dygraph.to_variable(np.array(values, "float32"))

with fluid.dygraph.guard(fluid.CPUPlace()):
    print(fluid.layers.relu(tensor([1, -1])).numpy())
    got = fluid.layers.elementwise_mod(tensor([-7.5]), tensor([2])).numpy()
"""


def reduce(product, *arguments):
    """The command's answer, once the result is seen to be fit to post."""
    answer = json.loads(product("reduce", *arguments, "--json").out)
    path = product.folder / answer["script"]
    assert (path.read_text("utf-8"), answer["confirmed"]) == (answer["text"], True)
    lint = ["check", "--isolated", "--select=F401,F821,E501", "--line-length=100", path]
    subprocess.run([sys.executable, "-m", "ruff", *lint], check=True)
    return answer


def cells_of(product, script, releases):
    options = ("--device", "cpu", "--no-adapt", "all", "--isolate", "--out", "check")
    product("run", script, "--paddle", releases, *options)
    return product.results("check")["cells"]


@pytest.mark.slow
def test_modules_and_data_become_one_file_that_fails_the_same_way(docker_product):
    before = {
        path: path.read_bytes() for path in (LONG / "house_prices").iterdir() if path.is_file()
    }
    answer = reduce(docker_product, LONG / "house_prices", "--paddle", "3.3.1")
    assert (answer["lines"] <= 10, answer["files"], answer["control"]) == (True, [], None)
    (cell,) = cells_of(docker_product, answer["script"], "3.3.1")
    assert cell["failure"]["location"] == "name_analysis.cc:316"
    assert answer["text"].startswith("# Fails the same way as the original on Paddle 3.3.1 CPU.")
    assert before == {path: path.read_bytes() for path in before}


@pytest.mark.slow
def test_an_assertion_still_passes_on_the_control(docker_product):
    docker_product.write("bug.py", REMAINDER + "assert got[0] == np.mod(-7.5, 2)")
    answer = reduce(docker_product, "bug.py", *TINY, "--control", "1.7.2")
    assert "relu" not in answer["text"]
    cells = cells_of(docker_product, answer["script"], "1.6.1,1.7.2")
    assert [cell["outcome"] for cell in cells] == ["wrong-result", "pass"]


@pytest.mark.slow
def test_output_goes_on_differing(docker_product):
    docker_product.write("bug.py", REMAINDER + "print(got)")
    answer = reduce(docker_product, "bug.py", *TINY, "--control", "1.7.2")
    assert ("relu" in answer["text"], "elementwise_mod" in answer["text"]) == (False, True)
    assert answer["outcome"] == "the values changed"


@pytest.mark.slow
def test_without_a_control_a_check_keeps_its_values_and_a_call_that_did_nothing(docker_product):
    code = """
        import numpy as np
        noise = sum(range(9))
        print(noise)
        x = np.array([3, 1, 2])
        np.sort(x, axis=0)
        if x[0] != 1:
            raise SystemExit(4)
    """
    docker_product.write("bug.py", code)
    answer = reduce(docker_product, "bug.py", *TINY)
    kept = "x = np.array([3, 1, 2])\nnp.sort(x, axis=0)\nif x[0] != 1:\n    raise SystemExit(4)\n"
    assert answer["text"].endswith(f"import numpy as np\n\n{kept}")
    assert "--control" in answer["notes"][0]


def test_the_call_that_made_a_wrong_shape_stays_but_not_those_that_pass_it_on(docker_product):
    code = f"""{FLUID}
x = fluid.layers.transpose(fluid.layers.ones([2, 1], "float32"), [1, 0])
fluid.layers.matmul(fluid.layers.relu(x), fluid.layers.ones([1, 1], "float32"))
"""
    docker_product.write("bug.py", code)
    text = reduce(docker_product, "bug.py", *TINY)["text"]
    assert ("transpose(" in text, "relu" in text) == (True, False)


MISTAKES = {
    "gather": (
        "picked = paddle.gather(paddle.rand([4, 3]), paddle.to_tensor([2, 0, 1, 1]))\n"
        "F.relu(picked) * paddle.ones([4])",
        "paddle.gather(",
    ),
    "float64": (
        "x = np.random.rand(4, 3)\nnn.Linear(3, 2)(F.relu(paddle.to_tensor(x[:2])))",
        "np.random.rand(",
    ),
    "behind-an-index": (
        "x = paddle.randn([4, 10, 8])\nh = paddle.concat([x, x], axis=-1)\n"
        "nn.Linear(8, 2)(h[:, -1])",
        "paddle.concat(",
    ),
    "behind-flatten": (
        "x = nn.MaxPool2D(2)(F.relu(nn.Conv2D(1, 6, 3)(paddle.randn([2, 1, 8, 8]))))\n"
        "nn.Linear(8 * 3 * 3, 10)(x.flatten(1))",
        "nn.Conv2D(",
    ),
    "sequential": (
        "nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(16, 3))(paddle.randn([16, 8]))",
        "), nn.Linear(",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", MISTAKES)
def test_the_mistake_behind_an_error_stays(docker_product, name):
    code, cause = MISTAKES[name]
    imports = "import numpy as np\nimport paddle\nfrom paddle import nn\n"
    docker_product.write("bug.py", f"{imports}import paddle.nn.functional as F\n{code}")
    answer = reduce(docker_product, "bug.py", "--paddle", "3.3.1")
    assert (cause in answer["text"], "relu" in answer["text"].lower()) == (True, False)
    assert answer["lines"] <= 5


def test_a_reports_crash_keeps_its_pinned_line_and_stays_in_docker(docker_product):
    code = "import ctypes\ndef note():\n    print('准备')  # keep\nnote()\nx = [1, 2]\n"
    code += "ctypes.string_at(len(x) - 2)\n"
    docker_product.write("issue.md", f"It segfaults.\n```python\n{code}```".encode("gbk"))
    answer = reduce(docker_product, "issue.md", *TINY)
    assert answer["text"].endswith('\nprint("准备")  # keep\nctypes.string_at(0)\n')
    assert answer["script"] == "reports/extracted/issue-reduced/repro.py"


@pytest.mark.slow
def test_a_hang_stays_in_its_call(docker_product):
    code = "import queue, time\nprint(1)\nqueue.Queue().get()\ntime.sleep(99)"
    docker_product.write("bug.py", code)
    answer = reduce(docker_product, "bug.py", *TINY, "--timeout", "1")
    assert answer["text"].endswith("\nimport queue\n\nqueue.Queue().get()\n")


@pytest.mark.parametrize(
    ("code", "more", "said"),
    [
        ("print(1)", (), "passes on 1.6.1 CPU, so there is nothing to reduce"),
        ("import random\nassert random.random() < 0.5", (), "fails only sometimes"),
        ("import random\nassert random.random() > 0.5", (), "fails only sometimes"),
        ("assert False", ("--control", "1.7.2"), "does not pass on 1.7.2 CPU"),
        ("assert False", ("--control", "1.6.1"), "other than the one that fails"),
        ("assert False", ("--control", "9.9"), "--control: "),
        ("x = (", (), "bug.py:1: "),
        ("x = 1\n" * 5001, (), "the limit is 5,000"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_what_cannot_be_reduced_is_refused(docker_product, code, more, said):
    docker_product.write("bug.py", code)
    assert said in docker_product("reduce", "bug.py", *TINY, *more, status=2).err
    assert not (docker_product.folder / "reports/reduced").exists()


# Its last line stays slow, so the search is still going on when it is ended.
SLOW = "import json, time\n" + "print(1)\n" * 40 + "time.sleep(0.3)  # keep\njson.loads('[' + ']]')"


@pytest.mark.slow
def test_the_budget_leaves_a_confirmed_script(docker_product, monkeypatch):
    monkeypatch.chdir(docker_product.folder)
    script = docker_product.write("bug.py", SLOW)
    found = api.reduce(script, api.Options(paddle="1.6.1"), budget=0.01)
    assert (found.stopped_by, found.confirmed) == ("budget", True)
    assert found.script.read_text() == found.text


@pytest.mark.slow
def test_ctrl_c_leaves_the_best_script_so_far(docker_product):
    docker_product.write("bug.py", SLOW)
    process = docker_product.start("reduce", "bug.py", *TINY, "--json")
    next(line for line in process.stderr if " left after " in line)
    process.send_signal(signal.SIGINT)
    answer = json.loads(process.communicate()[0])
    assert (process.returncode, answer["stopped_by"], answer["lines"] < 43) == (
        130,
        "interrupt",
        True,
    )
    assert "# Not confirmed" in (docker_product.folder / answer["script"]).read_text()


@pytest.mark.slow
def test_a_built_control_is_found(docker_product):
    docker_product("build", "--paddle", "2.6.2", "--device", "cpu")
    answer = reduce(docker_product, LONG / "tagger_cross_entropy.py", "--paddle", "3.3.1")
    assert (answer["lines"] <= 25, answer["control"] is None) == (True, False)
    cells = cells_of(docker_product, answer["script"], "2.6.2,3.3.1")
    assert [cell["outcome"] for cell in cells] == ["pass", "wrong-result"]


@pytest.mark.slow
def test_the_reduced_gather_passes_once_its_bug_is_avoided(docker_product):
    answer = reduce(docker_product, LONG / "text_cnn_gather.py", "--paddle", "1.7.2")
    assert answer["lines"] <= 25
    mend = (
        "gather = fluid.layers.gather\nfluid.layers.gather = lambda *a: gather(*a, overwrite=False)"
    )
    docker_product.write("mended.py", f"{FLUID}{mend}\n{answer['text']}")
    assert cells_of(docker_product, "mended.py", "1.7.2")[0]["outcome"] == "pass"


@pytest.mark.slow
def test_without_a_control_the_reduced_script_passes_once_the_original_would(docker_product):
    # The running mean stands still because of the first line of `train`.
    code = """
        import paddle
        norm, unused = paddle.nn.BatchNorm1D(4), paddle.nn.Linear(2, 2)
        def train(steps):
            norm.eval()
            for step in range(steps):
                print(step, norm(paddle.ones([8, 4])).shape)
                norm(paddle.ones([8, 4])).sum().backward()
        before = norm._mean.numpy().copy()
        train(3)
        moved = False
        if (norm._mean.numpy() != before).any():
            moved = True
        assert moved
    """
    docker_product.write("bug.py", code)
    answer = reduce(docker_product, "bug.py", "--paddle", "3.3.1")
    assert (answer["control"], "unused" in answer["text"]) == (None, False)
    docker_product.write("mended.py", answer["text"].replace(".eval()", ".train()"))
    assert cells_of(docker_product, "mended.py", "3.3.1")[0]["outcome"] == "pass"


def test_a_candidate_that_spins_or_sleeps_is_cut_off_long_before_the_timeout(docker_product):
    options = api.Options(paddle="1.6.1", device="cpu", timeout=800)
    request = read_request([docker_product.write("bug.py", "")], options, api.Monitor())
    (planned,) = request.plan(api.Monitor()).cells
    programs = map(program_from, ["while True: pass", "import time\ntime.sleep(700)"])
    with Trials(Host(options, request.project.matrix, api.Monitor()), on_gpu=False) as trials:
        ended = trials.map(
            lambda p: trials.run(TrialSide(planned), p, RunSettings(limit=0.2)), programs
        )
    assert [trial.cell.outcome for trial in ended] == ["timeout", "timeout"]
