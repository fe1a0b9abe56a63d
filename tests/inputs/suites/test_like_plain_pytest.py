"""The runner's own arguments, paths and choice of pytest cause no failure, and hide none."""

import pytest

from tests.support.product import TINY, Product

FILES = {
    "requirements.txt": "pytest-timeout\npytest-forked",
    ".pytest.ini": "[pytest]\naddopts = --sw --pdb",
    ".gitignore": "*.npy",
    ".env": "KEY=not-for-the-report",
    "ref.npy": "",
    "config.py": "WHERE = 'root'",
    "src/config.py": "WHERE = 'src'",
    "src/colorsys.py": "raise ImportError('this hides the standard library')",
    "src/only_in_src.py": "",
    "reports/__init__.py": "ROWS = 1",
    "tests/test_a_exits.py": "raise SystemExit(0)",
    "tests/test_b_stops.py": "import pytest\npytest.exit('enough')",
    "tests/test_c_dies.py": "import os\nos._exit(0)",
    "tests/test_kinds.py": """
        import argparse, ctypes, subprocess, sys, time
        import pytest

        argparse.ArgumentParser().parse_args()

        def test_fails_first():
            assert False

        def test_paths():
            import colorsys, config, only_in_src, reports
            assert (config.WHERE, reports.ROWS) == ("root", 1)
            subprocess.check_call([sys.executable, "-c", "import colorsys, only_in_src"], cwd="/")

        def test_input():
            with pytest.raises(OSError):
                input()

        def test_replaces_stdout():
            sys.stdout = None

        def test_has_stdout_again():
            sys.stdout.write("text")

        def test_hidden_file():
            assert open(".env").read() == ""

        def test_ignored_file():
            open("ref.npy")

        @pytest.mark.forked
        def test_forked():
            assert 1 == 2

        @pytest.mark.forked
        def test_forked_crash():
            ctypes.string_at(0)

        @pytest.mark.timeout(0.2, method="signal")
        def test_timeout_by_signal():
            time.sleep(99)

        @pytest.mark.timeout(0.2, method="thread")
        def test_timeout_by_thread():
            time.sleep(99)
        """,
}
OUTCOMES = {
    "a_exits.py": "error",
    "b_stops.py": "error",
    "c_dies.py": "error",
    "fails_first": "wrong-result",
    "paths": "pass",
    "input": "pass",
    "replaces_stdout": "pass",
    "has_stdout_again": "pass",
    "hidden_file": "error",
    "ignored_file": "error",
    "forked": "wrong-result",
    "forked_crash": "crash",
    "timeout_by_signal": "timeout",
    "timeout_by_thread": "timeout",
}
# pytest 8 no longer calls `setup`.
FOR_OLD_PYTEST = """
    class TestOld:
        def setup(self):
            self.value = 1

        def test_value(self):
            assert vars(self) == {"value": 1}
    """


@pytest.fixture(scope="module")
def ran(engine, tmp_path_factory):
    product = Product(tmp_path_factory.mktemp("plain"))
    for name, text in FILES.items():
        product.write(name, text)
    product.finished = product("test", *TINY, "--format", "html,junit")
    return product


def test_each_test_ends_as_under_plain_pytest(ran):
    cells = ran.results()["cells"]
    assert {c["test"].rpartition("test_")[2]: c["outcome"] for c in cells} == OUTCOMES


def test_a_hidden_file_reaches_no_report(ran):
    files = [path for path in (ran.folder / "reports").rglob("*") if path.is_file()]
    assert [path for path in files if b"not-for-the-report" in path.read_bytes()] == []


def test_a_missed_file_is_named_with_the_remedy(ran):
    note = "ref.npy is in the project, but was not copied, since git ignores it. Give it with"
    assert note in ran.report()
    assert "the tests run without ref.npy and .env." in " ".join(ran.finished.err.split())


def test_the_output_leaves_the_digest_alone_and_a_timeout_is_tried_again(ran):
    digest = ran.results()["scripts"][0]["digest"]
    ran("test", *TINY)
    assert ran.results()["scripts"][0]["digest"] == digest
    assert not any(cell["cached"] for cell in ran.results()["cells"])


def pytests_of(product):
    wheels = (w["file"] for cell in product.results()["cells"] for w in cell["dependencies"])
    return [name for name in wheels if name.startswith("pytest-")]


def test_releases_share_a_pytest_or_else_none_is_blamed(docker_product):
    docker_product.write("test_old.py", FOR_OLD_PYTEST)
    docker_product("test", "--paddle", "1.6.1,3.3.1", "--device", "cpu")
    assert docker_product.finding()["verdict"] == "passes"
    assert pytests_of(docker_product) == ["pytest-7.4.4-py3-none-any.whl"] * 2
    finished = docker_product("test", "--paddle", "3.3.1", "--device", "cpu")
    assert docker_product.finding()["verdict"] == "inconclusive"
    assert "with other versions of pytest" in finished.said


@pytest.mark.slow
def test_bisect_and_its_control_runs_share_a_pytest(docker_product):
    docker_product.write(
        "test_old.py",
        FOR_OLD_PYTEST + "        assert __import__('sys').version_info < (3, 8)\n",
    )
    docker_product("bisect", "test_old.py::TestOld::test_value", "--paddle", "1.8.0,2.5.2")
    results = docker_product.results()
    wheels = {w["file"] for c in results["cells"] + results["controls"] for w in c["dependencies"]}
    assert [name for name in wheels if name.startswith("pytest-")] == [
        "pytest-7.4.4-py3-none-any.whl"
    ]
    assert docker_product.finding()["axis"] == "python"


def test_a_test_does_not_pass_by_comparing_the_cpu_with_itself(docker_product):
    docker_product.write("requirements.txt", "numpy\ntoolz")
    docker_product.write(
        "test_devices.py",
        """
        from paddle import fluid

        def test_both():
            fluid.Executor(fluid.CPUPlace()), fluid.Executor(fluid.CUDAPlace(0))

        def test_cpu():
            fluid.Executor(fluid.CPUPlace())
        """,
    )
    docker_product("test", "--paddle", "1.7.2", "--device", "cpu", "--strict", status=3)
    assert [cell["outcome"] for cell in docker_product.results()["cells"]] == ["not-run", "pass"]
