import json
import shutil

import pytest

from tests.support.product import BOTH, NO_ENGINE, ROOT, TINY

FAILS_ON_1_6 = "import paddle.fluid\nassert paddle.__version__ != '1.6.1'"
NEED_PADDLE_2 = ("conv-cudnn8-crash", "conv-sigmoid-cudnn")


@pytest.fixture
def project(product):
    shutil.copytree(ROOT / "scenarios", product.folder / "scenarios")
    shutil.copy(ROOT / "matrix.yaml", product.folder)
    product.variables["CUDA_VISIBLE_DEVICES"] = ""
    return product


def test_the_shipped_matrix(project, runtime):
    project("run", "--runtime", runtime, "--fresh", "--paddle", "1.6.1,1.7.2")
    cells = project.results()["cells"]
    on_cpu = [cell for cell in cells if cell["device"] == "cpu"]
    failing = {(c["scenario"], c["variant"]) for c in on_cpu if c["outcome"] != "pass"}
    assert failing == {
        (name, "repro")
        for name in ("arcface-gather-shape", "batch-norm-backward", "conv2d-reused-layer")
    }
    assert len(on_cpu) == 26
    assert all(c["outcome"] == "not-run" and "GPU" in c["reason"] for c in cells if c["cudnn"])
    (first,) = (
        c
        for c in on_cpu
        if c["paddle"] == "1.7.2" and c["log"].startswith("logs/batch-norm-backward/repro/")
    )
    assert first["outcome"] == "error"
    assert {
        key: first["failure"][key]
        for key in ("exception", "operator", "location", "message", "script_code")
    } == {
        "exception": "EnforceNotMet",
        "operator": "batch_norm_grad",
        "location": "batch_norm_op.cc:445",
        "message": "",
        "script_code": "reduce_sum(y).backward()",
    }
    checks = [e["self_check"]["core"] for e in project.results()["environments"] if e["self_check"]]
    assert checks == ["core_noavx", "core_avx"]

    written = project.report()
    assert "tiny build" in written
    (project.folder / "reports/report.md").unlink()
    project("report", env=NO_ENGINE)
    assert project.report() == written
    project("run", "--runtime", runtime, "--paddle", "1.6.1,1.7.2", "--strict", status=3)


@pytest.mark.slow
def test_a_warm_start_changes_no_answer_of_the_scenarios(project, engine):
    arguments = ("run", "--paddle", "1.7.2", "--device", "cpu")
    project(*arguments)
    project(*arguments, "--isolate", "--fresh", "--out", "cold")
    assert project.report("cold") == project.report()


def test_a_build_that_cannot_be_had_names_its_file_and_fetches_nothing_else(
    product, runtime, server, tmp_path
):
    product.write("bug.py", "")
    variables = {"PADDLE_MATRIX_CACHE": str(tmp_path / "cache"), "UV_DEFAULT_INDEX": server.url}
    product(
        "run",
        "bug.py",
        "--paddle",
        "1.5.2",
        "--device",
        "cpu",
        "--runtime",
        runtime,
        env=variables,
        status=3,
    )
    reason = product.cells()["bug"]["reason"]
    assert "paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl" in reason
    assert "PADDLE_MATRIX_MIRROR" in reason
    assert server.requests == [("/paddlepaddle/", None)]


@pytest.mark.slow
def test_expectations_are_written_then_held_against_later_runs(docker_product):
    product = docker_product
    script = product.write("bug.py", FAILS_ON_1_6)
    product("run", "bug.py", *BOTH, "--update-expectations")
    assert 'paddle = "1.6.1", device = "cpu", outcome = "wrong-result"' in script.read_text()
    script.write_text(script.read_text().replace('"pass"', '"crash"'))
    finished = product("run", "bug.py", *BOTH, status=1)
    assert "Unexpected: bug on 1.7.2 CPU: expected crash, got pass" in finished.out


def test_a_boundary_is_confirmed_and_a_chance_one_is_flaky(docker_product):
    product = docker_product
    product.write("s/real.py", FAILS_ON_1_6)
    product.write("s/chance.py", FAILS_ON_1_6 + " or __import__('random').random() > 0.5")
    product("run", "s", *BOTH)
    chance, real = product.results()["findings"]
    assert chance["verdict"] == "flaky"
    assert (real["verdict"], real["before"], real["after"]) == ("fixed", "1.6.1", "1.7.2")
    assert {len(cell["runs"]) for cell in product.results()["cells"][2:]} == {2}


def test_repeats_vary_the_seed(docker_product):
    docker_product.write("bug.py", "import random\nassert random.random() < 0.5")
    docker_product("run", "bug.py", *TINY, "--repeat", 3)
    assert docker_product.cells()["bug"]["runs"] == ["pass", "wrong-result", "pass"]
    assert docker_product.finding()["verdict"] == "flaky"


@pytest.mark.slow
def test_the_cache_is_used_only_while_nothing_has_changed(docker_product, engine):
    product = docker_product
    product.write("bug.py", f"# {product.folder}\nassert open('n.txt').read() == '1'")
    product.write("n.txt", "1")

    def run(*more):
        product("run", "bug.py", *TINY, *more)
        return product.cells()["bug"]["outcome"], product.cells()["bug"]["cached"]

    assert [run(), run(), run("--fresh"), run("--timeout", 9), run("--memory", "1g")] == [
        ("pass", cached) for cached in (False, True, False, False, False)
    ]
    product.write("n.txt", "2")
    assert run() == ("wrong-result", False)


def test_partial_runs_add_up_and_failed_cells_can_run_alone(docker_product):
    product = docker_product
    product.write("good.py", "")
    product.write("bad.py", "1 / 0")
    product("run", "good.py", *TINY)
    assert "1 result of earlier runs" in product("run", "bad.py", *TINY).err
    assert set(product.cells()) == {"good", "bad"}
    assert "in 1 environment: 1 error" in product("run", "good.py", "bad.py", *TINY, "--failed").out


def test_a_header_adds_packages(product, runtime):
    header = '# /// script\n# dependencies = ["{}", "paddlepaddle"]\n# ///\n'
    product.write("s/there.py", header.format("toolz") + "import toolz, paddle.fluid")
    product.write("s/unmeetable.py", header.format("numpy<1.0"))
    product("run", "s", *TINY, "--runtime", runtime)
    assert product.cells()["there"]["outcome"] == "pass"
    assert "No set of wheels satisfies numpy<1.0" in product.cells()["unmeetable"]["reason"]


def test_a_pasted_report_gets_a_reply(docker_product):
    product = docker_product
    report = """\
        切片时报错。PaddlePaddle版本：1.6.1

        x = fluid.layers.data(name="x", shape=[3], dtype="float32")
        y = fluid.layers.data(name="y", shape=[4], dtype="float32")
        print(fluid.layers.elementwise_add(x, y))
        fluid.Executor(fluid.CUDAPlace(0)).run(feed={"x": np.ones((1, 3), "f4"),
                                                     "y": np.ones((1, 4), "f4")})

        报错如下：

        Error Message Summary:
        PaddleCheckError: Shapes mismatch. at [/a/elementwise_op_function.h:LINE]
        """
    product.write("matrix.yaml", "paddle: 1.7.2\ndevices: cpu")
    product.write("issue.txt", report.replace("LINE", "1"))
    assert "未能验证" in product("run", "issue.txt", env=NO_ENGINE, status=3).out
    assert "No Docker engine answers" in product.results()["cells"][0]["reason"]

    finished = product("run", "issue.txt")
    assert "import paddle.fluid as fluid" in finished.err
    assert [cell["paddle"] for cell in product.results()["cells"]] == ["1.6.1", "1.7.2"]
    line = product.results()["cells"][0]["failure"]["location"].rpartition(":")[2]
    product.write("issue.txt", report.replace("LINE", line))
    product("run", "issue.txt", "--lang", "zh")
    assert (product.folder / "reports/reply.md").read_text().startswith("**已复现。** 在 1.6.1")


def test_code_that_cannot_be_recovered_is_not_run(product):
    product.write("issue.md", "It fails:\n\nimport paddle\ny = paddle.add(x,\n")
    assert "issue.md:4: The code cannot be recovered" in product("run", "issue.md", status=2).err
    assert not (product.folder / "reports").exists()


CASES = json.loads((ROOT / "tests/commands/expected_cases.json").read_text())


@pytest.mark.slow
@pytest.mark.timeout(3600)  # it may have to build eight releases, and more for its control runs
@pytest.mark.parametrize(
    "releases", ["1.6.1,1.7.2", "1.6.1,1.7.0,1.7.1,1.7.2,1.8.0,1.8.5,2.6.2,3.3.1"]
)
def test_scripts_from_public_bug_reports(docker_product, releases):
    product = docker_product
    product("run", ROOT / "tests/cases", "--paddle", releases, "--device", "cpu")
    findings = {finding["scenario"]: finding for finding in product.results()["findings"]}
    cells = {(cell["scenario"], cell["paddle"]): cell for cell in product.results()["cells"]}
    for name, case in CASES.items():
        measured = [release for release in case["outcomes"] if (name, release) in cells]
        assert {r: cells[name, r]["outcome"] for r in measured} == {
            r: case["outcomes"][r] for r in measured
        }, name
        for release in set(case["failures"]) & set(measured):
            assert case["failures"][release].items() <= cells[name, release]["failure"].items(), (
                name
            )
        if len(measured) == len(case["outcomes"]):
            assert case["finding"].items() <= findings[name].items(), name
    assert (
        cells["py-reader-generator-raises", "1.7.2"]["failure"]["cause"]
        == "ValueError: broken record"
    )


@pytest.mark.slow
def test_static_code_of_1_x_runs_on_2_x(project, engine):
    project("run", "-k", "arcface", "--paddle", "2.1.3,2.2.0", "--device", "cpu")
    cells = project.results()["cells"]
    assert [cell["outcome"] for cell in cells] == ["error", "error", "pass", "pass"]
    assert all("static-mode" in cell["adaptations"] for cell in cells)


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_the_controls_of_the_scenarios_for_paddle_2(project, engine):
    folders = (f"scenarios/{name}" for name in NEED_PADDLE_2)
    project("run", *folders, "--paddle", "2.4.2,2.5.1,3.3.1", "--device", "cpu")
    assert [cell["outcome"] for cell in project.results()["cells"]] == ["pass"] * 9
    answers = {each["answer"] for each in project.results()["reproductions"]}
    verdicts = {finding["verdict"] for finding in project.results()["findings"]}
    assert (answers, verdicts) == ({"not-checked"}, {"inconclusive"})  # their bugs need a GPU


def test_runs_with_other_limits_do_not_add_up_to_a_fix(docker_product):
    docker_product.write("bug.py", "import time\ntime.sleep(1)")
    docker_product("run", "bug.py", *TINY, "--timeout", "0.3")
    docker_product("run", "bug.py", "--paddle", "1.7.2", "--device", "cpu")
    assert docker_product.finding()["verdict"] == "inconclusive"
