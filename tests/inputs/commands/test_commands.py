"""Commands in real containers. Most import no Paddle, and the cases of a test share one run."""

import json
import shlex
import shutil

import pytest

from tests.inputs.commands.test_command_reader import notebook
from tests.support.product import BOTH, TINY, Product

FILES = {
    "pyproject.toml": '[project]\nname = "lib"\n[project.scripts]\nlib-fit = "lib.fit:main"',
    ".gitignore": "/ignored/",
    "ignored/a.txt": "1",
    "lib/__init__.py": "",
    "lib/fit.py": """
        import sys
        def main():
            assert sys.argv[1:] != ["bad"], "the loss"
            print("fitted", sys.argv[1:])
        if __name__ == "__main__":
            main()
        """,
    "fit.py": "from lib.fit import main\nmain()",
    "crash.py": "import ctypes\nctypes.string_at(0)",
    "hang.py": "import time\ntime.sleep(600)",
    "leave.py": "import os\nos._exit(3)",
    "stop.py": "import ctypes\nctypes.CDLL(None).exit(0)\nassert False",
    "long.py": "for n in range(10**6): print(n)",
    "own_pipe.py": "import os\nr, w = os.pipe()\nos.close(r)\nos.write(w, b'x')",
    "no.py": "raise SystemExit(1)",
    "parent.py": "import subprocess as s\ns.check_output('python fit.py bad 2>&1', shell=True)",
    "probe.py": "import subprocess as s\ns.run(['python', 'fit.py', 'bad'], stderr=s.PIPE)",
    "rules": b"all:\n\tpython fit.py bad\n",
    "exits.py": "import os\nos.system('python -c \"import absent\" 2>probe')\nraise SystemExit(4)",
    "pool.py": """
        import multiprocessing, sys
        from lib.fit import main
        sys.argv[1:] = ["bad"]
        with multiprocessing.Pool(1) as pool:
            pool.apply_async(main).wait()
        """,
    "futures.py": """
        import concurrent.futures, sys
        from lib.fit import main
        asks, sys.argv[1:] = sys.argv[1:], ["bad"]
        with concurrent.futures.ThreadPoolExecutor() as pool:
            tasks = [pool.submit(main) for _ in range(2)]
        asks and tasks[1].exception()
        """,
    "on_gpu.py": "import paddle.fluid as f\nf.Executor(f.CUDAPlace(0))",
    "on_cpu.py": "import paddle.fluid as f\nf.Executor(f.CPUPlace())",
    "on_both.py": "import on_gpu, on_cpu",
    "guard.py": """
        import sys, paddle.fluid as f
        def main():
            if "exit" in sys.argv and not f.is_compiled_with_cuda():
                sys.exit(1)
            if not f.is_compiled_with_cuda():
                return
        main()
        "goes-on" in sys.argv and f.Program()
        """,
    "caught.py": "import logging\n\ntry:\n    1 / 0\nexcept Exception:\n  logging.exception('no')",
    "prints_error.py": "import paddle\ntry:\n  paddle.gone\nexcept Exception as e:\n  print(1, e)",
    "guard_by_name.py": """
        import paddle.fluid as f
        has_gpu = f.is_compiled_with_cuda()
        if not has_gpu:
            exit()
        """,
    "helper.py": """
        import paddle.fluid as f
        def synchronize():
            if not f.is_compiled_with_cuda():
                return
        synchronize()
        """,
    "gone.py": "import paddle.gone",
    "globs.py": "import glob\nprint(glob.glob('ignored/*.txt'))",
    "opens.py": "open('ignored/a.txt')",
    "own/queue.py": "OWN = True",
    "go.sh": b"export PYTHONPATH=.\r\npip install x\r\npython3.8 fit.py bad\r\necho done\r\n",
}
IN_LIB = ("wrong-result", "lib/fit.py", 4)
PASS = ("pass", None, None)
ERROR = ("error", None, None)
# Each line, with its outcome, the file and the line of its failure, and some of what is said.
CASES = {
    "python -m lib.fit a": (*PASS, "was seen to import Paddle"),
    "python -uB -Wignore -mlib.fit bad": (*IN_LIB, ""),
    "lib-fit bad": (*IN_LIB, ""),
    "cd lib && python fit.py bad": (*IN_LIB, ""),
    "go.sh": (*IN_LIB, "ended with status 0, but fit.py failed"),
    "python fit.py bad 2>&1 | tee log": (*IN_LIB, "ended with status 0"),
    "nohup python fit.py bad > log 2>&1 &": (*IN_LIB, ""),
    "python parent.py": (*IN_LIB, "parent.py:2 has started"),
    "python crash.py | cat": ("crash", "crash.py", 2, "SIGSEGV"),
    "python leave.py | cat": (*ERROR, "status 3"),
    "python missing.py; echo done": (*ERROR, "it runs missing.py, which is not there"),
    "python gone.py": ("incompatible", "gone.py", 1, "paddle.gone"),
    "python -m absent.tool": (*ERROR, "runs the module absent"),
    "cd /absent; echo done": (*ERROR, "cannot be carried out (bash: line 1: cd: /absent"),
    "make -f rules": (*IN_LIB, ""),
    "conda run -n base python fit.py bad": (*IN_LIB, ""),
    "python fit.py bad > ignored/log 2>&1 &": (*IN_LIB, ""),
    "for f in $(find . -name fit.py -size -2 | sort); do python $f bad; done": (*IN_LIB, ""),
    "time python fit.py": (*PASS, ""),
    "python pool.py": (*IN_LIB, ""),
    "python futures.py": (*IN_LIB, ""),
    "python futures.py ask": (*PASS, ""),
    "python exits.py": (*ERROR, "status 4"),
    "cmake train": (*ERROR, "it runs cmake, which the environment does not have"),
    "python2 fit.py || true": (*ERROR, "it runs python2"),
    "python globs.py": (*ERROR, "looks into ignored, which is not copied"),
    "python opens.py": ("error", "opens.py", 1, "git ignores it. Give it with `--data`"),
    "python long.py | head -1": (*PASS, "the rest of long.py, which stopped when nothing read"),
    "python own_pipe.py | head -1": ("error", "own_pipe.py", 4, "BrokenPipeError"),
    "python probe.py": (*PASS, "fit.py, which failed"),
    "python -c 'import absent' || python fit.py": (*PASS, ""),
    "if python no.py; then false; fi": (*PASS, ""),
    "python hang.py & sleep 1; python fit.py": (*PASS, "hang.py was still running"),
    "(sleep 1; kill $BASHPID) & true": (*PASS, ""),
    "(sleep 1; exit 5) & true": (*PASS, "a step that failed in the background"),
    "cd own; echo 'import queue; assert queue.OWN' | python": (*PASS, ""),
    "python on_gpu.py": (*PASS, "cpu-place"),
    "python on_gpu.py && python on_cpu.py": (*PASS, "cpu-place"),
    "python guard.py return": ("not-run", None, None, "own check for a GPU"),
    "python guard.py exit": ("not-run", None, None, "own check for a GPU"),
    "python guard.py return goes-on": (*PASS, ""),
    "python caught.py": (*PASS, "what follows caught.py:4, where it caught ZeroDivisionError"),
    "python prints_error.py": (*PASS, "prints_error.py:3, where it caught AttributeError"),
    "python guard_by_name.py": ("not-run", None, None, "own check for a GPU"),
    "python helper.py": (*PASS, ""),
    "python stop.py; echo done": ("error", None, None, "Native code ended the process"),
    "echo done": (*PASS, "without running any Python program"),
    "python on_both.py": ("not-run", None, None, "both the CPU and the GPU"),
}


def write_commands(product, lines, **more):
    entries = [{"name": f"c{n:02}", "run": line, **more} for n, line in enumerate(lines)]
    product.write("matrix.yaml", json.dumps({"commands": entries}))


@pytest.fixture(scope="module")
def ran(engine, tmp_path_factory):
    product = Product(tmp_path_factory.mktemp("project"))
    for name, text in FILES.items():
        product.write(name, text)
    write_commands(product, CASES)
    product("run", *TINY)
    return product


@pytest.mark.parametrize("line", CASES)
def test_the_outcome_is_that_of_the_program_that_failed(ran, line):
    cell = ran.cells()[f"c{list(CASES).index(line):02}"]
    failure, (*wanted, words) = cell["failure"] or {}, CASES[line]
    seen = [cell["outcome"], failure.get("script_file"), failure.get("script_line")]
    assert seen == wanted, ran.log(cell)
    assert words in json.dumps(cell)


def test_the_project_is_not_written_to(ran):
    files = {str(p.relative_to(ran.folder)) for p in ran.folder.rglob("*") if p.is_file()}
    assert {name for name in files if not name.startswith("reports/")} == {*FILES, "matrix.yaml"}


SKIPPING = [
    "python ok.py; python ok.py > absent/log 2>&1 &",
    "python ok.py; /opt/conda/bin/python ok.py > log 2>&1 || true",
    "python ok.py; cd /home/aistudio && python ok.py; true",
    "python ok.py; ./not-executable || true",
    "python ok.py; for each in $(cat absent.txt); do python ok.py; done",
    "python ok.py; python fails.py 2>/dev/null | cat",
    "python ok.py; for each in ignored/*.txt; do true; done",
    "python ok.py; python optional.py",
    "python ok.py; cp -r pictures/ copy",
    "python ok.py; for each in $(ls pictures | grep jpg); do true; done",
    "python ok.py; python -c 'import local' || true",
    "python ok.py; for each in pictures/*.md; do true; done",
    "python ok.py; find . -name 'a.tx*' | while read each; do true; done",
    "python ok.py; for each in pictures/*.jpg; do true; done",
    "python ok.py; find . -name 'a.jp*' | while read each; do true; done",
    "python ok.py; mkdir ignored; python optional.py",
    "python ok.py; mkdir ignored; python -c 'import os; os.listdir(\"ignored\")'",
    "python ok.py; python -c 'import glob; glob.glob(\"pictures/*.jpg\")'",
    "python ok.py; python -c 'import glob; glob.glob(\"*.jpg\")'",
    "python ok.py; python -c 'import pathlib; list(pathlib.Path().rglob(\"a.jpg\"))'",
    "python ok.py; python -c 'import glob; [glob.glob(n) for n in "
    '[*map("a{}/*".format, range(99)), "pictures/*.jpg"]]\'',
    "python ok.py; python -c 'import os; list(os.walk(\"pictures\"))'",
]
NEEDLESS = """
    python -c 'import glob, os; glob.glob("pictures/*.png"); glob.glob("a.jpg"); os.listdir()'
    python -c 'import os; os.listdir("plots"); open("plots/new.jpg", "w")'
    if [ -d ignored ]; then rm -rf ignored; fi; find . -name '*.jpg' -size 9 -delete
    python clean.py
    find . -name 'local.*' | xargs rm -f; cp ok.py pictures; rm pictures/ok.py
    mkdir -p ignored; touch ignored/net.json; [ -f ignored/net.pdmodel ] || true
    time true; mkdir -p ignored; [ -f ignored/b ] || true
    source activate x; conda activate x; nvidia-smi || rm absent || true; python ok.py
    """


def test_a_command_that_goes_on_without_a_step_is_no_good_news(docker_product):
    docker_product.write("ok.py", "import paddle")
    docker_product.write("fails.py", "1 / 0")
    docker_product.write(
        "clean.py",
        """
        import os, shutil
        if os.path.exists("ignored"):
            shutil.rmtree("ignored")
        shutil.rmtree("ignored", ignore_errors=True)
        """,
    )
    docker_product.write("not-executable", "true")
    docker_product.write("optional.py", "import os\nos.path.exists('ignored/a.txt')")
    for name in ("ignored/a.txt", "pictures/a.jpg", "pictures/README.md", "plots/b.jpg", "b.jpg"):
        docker_product.write(name, "")
    docker_product.write(".gitignore", "/ignored/\n*.jpg\nlocal.*")
    docker_product.write("local.py", "")
    docker_product.write("ignored/net.pdmodel", "")
    docker_product.write("pictures/local.md", "")
    write_commands(docker_product, [*SKIPPING, NEEDLESS])
    docker_product("run", *TINY, "--env", "SIDE=1", "--env", "SIDE=2", "--strict", status=3)
    *skipping, whole = docker_product.results()["findings"]
    assert [each["verdict"] for each in skipping] == ["inconclusive"] * len(SKIPPING)
    assert all("it went on without" in each["summary"] for each in skipping)
    assert whole["verdict"] == "passes"


def test_bisect_and_diff_give_no_all_clear_without_a_step(docker_product):
    docker_product.write("ok.py", "import paddle")
    asked = (*BOTH, "--json", "--", "python ok.py; ./absent || true")
    assert json.loads(docker_product("bisect", *asked).out)["verdict"] == "inconclusive"
    found = json.loads(docker_product("diff", *asked, status=3).out)
    assert (found["answer"], "went on without" in found["summary"]) == ("unknown", True)


def test_how_a_step_ends_is_compared_although_the_command_takes_no_notice(docker_product):
    side = "import os, time\nside = int(os.environ['SIDE']) - 1\n"
    docker_product.write("check.py", f"{side}raise SystemExit(side)")
    docker_product.write("hang.py", f"{side}time.sleep(60 * side)")
    docker_product.write("serve.py", "import time\ntime.sleep(60)")
    lines = ["python check.py | cat", "timeout 3 python hang.py || true"]
    write_commands(docker_product, [*lines, "python serve.py & sleep 2; kill $!"])
    docker_product("run", *TINY, "--env", "SIDE=1", "--env", "SIDE=2")
    check, hang, serve = docker_product.results()["findings"]
    assert check["differences"][0]["after_text"] == "check.py ended with status 1"
    assert hang["differences"][0]["after_text"] == "hang.py did not run to its end"
    assert serve["verdict"] == "passes"


@pytest.mark.slow
def test_what_paddle_says_as_it_is_imported_is_no_change(docker_product):
    docker_product.write("ok.py", "import paddle\nprint('loss', 0.5)")
    docker_product.write("parent.py", "import os\nos.system('python ok.py')")
    matrix = {"scenarios": ["parent.py"], "commands": [{"run": "python ok.py > log 2>&1"}]}
    matrix["commands"].append({"name": "plain", "run": "python ok.py"})
    docker_product.write("matrix.yaml", json.dumps(matrix))
    docker_product("run", "--paddle", "1.6.1,3.3.1", "--device", "cpu", "--no-controls")
    findings = docker_product.results()["findings"]
    assert [each["differences"] + each["not_compared"] for each in findings] == [[]] * 3
    assert findings[-1]["verdict"] == "passes"


def test_what_paddle_says_of_its_installation_is_no_change(docker_product):
    docker_product.write(
        "check.py",
        """
        import paddle
        if paddle.__version__ < "2":
            import paddle.fluid
            paddle.fluid.install_check.run_check()
        else:
            paddle.utils.run_check()
        print("loss", 0.5)
        """,
    )
    docker_product("run", "check.py", "--paddle", "1.7.2,3.3.1", "--device", "cpu", "--no-controls")
    assert [each["verdict"] for each in docker_product.results()["findings"]] == ["passes"]


@pytest.mark.slow
def test_a_model_that_is_trained_on_a_gpu_and_deployed_on_the_cpu_passes(docker_product):
    """The predictor logs other passes on each release."""
    docker_product.write(
        "deploy.py",
        """
        import os, numpy as np, paddle
        from paddle import inference
        paddle.set_device("gpu")
        paddle.jit.save(paddle.nn.Linear(4, 3), "net", [paddle.static.InputSpec([1, 4], name="x")])
        program = "net.json" if os.path.exists("net.json") else "net.pdmodel"
        predictor = inference.create_predictor(inference.Config(program, "net.pdiparams"))
        predictor.get_input_handle("x").copy_from_cpu(np.ones((1, 4), "float32"))
        predictor.run()
        print(predictor.get_output_handle(predictor.get_output_names()[0]).copy_to_cpu())
        """,
    )
    releases = ("--paddle", "2.4.2,2.6.2,3.3.1", "--device", "cpu", "--no-controls")
    docker_product("run", *releases, "--", "CUDA_VISIBLE_DEVICES=0 python deploy.py 2>&1 | tee log")
    assert [cell["outcome"] for cell in docker_product.results()["cells"]] == ["pass"] * 3
    assert docker_product.finding()["verdict"] == "passes"


@pytest.mark.slow
def test_a_pin_with_which_paddle_cannot_be_imported_is_no_regression(docker_product):
    docker_product.write("requirements.txt", "paddlepaddle==2.4.2\nnumpy==1.19.5")
    docker_product.write("ok.py", "import paddle")
    docker_product("run", "--paddle", "2.4.2,3.3.1", "--device", "cpu", "--", "python ok.py")
    finding = docker_product.finding()
    assert finding["verdict"] == "inconclusive"
    assert "Paddle 3.3.1 itself does not work with NumPy 1.19.5" in finding["summary"]


@pytest.mark.slow
def test_a_range_names_the_pin_with_which_pip_would_refuse_it(docker_product):
    docker_product.write("requirements.txt", "protobuf==3.20.0")
    docker_product.write("ok.py", "import paddle")
    releases = ("--paddle", "2.4.2,3.3.1", "--device", "cpu", "--no-controls")
    said = docker_product("run", *releases, "--", "python ok.py").said
    assert "loosen your own requirements: 3.3.1 needs protobuf>=3.20.2, not 3.20.0." in said


def test_a_command_may_set_the_variables_that_env_refuses(docker_product):
    docker_product.write("ok.py", "import paddle")
    docker_product("run", *TINY, "--", "CUDA_VISIBLE_DEVICES=0", "HOME=.", "python", "ok.py")
    assert docker_product.finding()["verdict"] == "passes"


def test_a_log_file_that_repeats_the_console_is_no_change(docker_product):
    code = """\
        import logging, os, warnings
        if os.environ["SIDE"] == "2":
            warnings.warn("as Paddle 3 does")
        handlers = [logging.StreamHandler(), logging.FileHandler("train.log")]
        logging.basicConfig(level="INFO", handlers=handlers)
        logging.info("loss 0.5")
        print("INFO:root:loss 0.5", file=open("own.log", "w"))
        """
    docker_product.write("fit.py", code)
    docker_product("run", *TINY, "--env", "SIDE=1", "--env", "SIDE=2", "--", "python fit.py |& cat")
    assert docker_product.finding()["verdict"] == "passes"


def test_a_secret_among_the_arguments_is_stored_nowhere(docker_product):
    docker_product.write("show.py", "import os, sys\nprint(sys.argv, os.environ['HF_TOKEN'])")
    line = "HF_TOKEN=hf_aB3dEf9xYz python show.py --api-key sk-19ab77cd01 --key accuracy"
    finished = docker_product("run", *TINY, "-v", "--format", "html,junit", "--", *line.split())
    files = (path for path in (docker_product.folder / "reports").rglob("*") if path.is_file())
    stored = finished.text + "".join(path.read_text(errors="replace") for path in files)
    assert ("aB3dEf9xYz" in stored, "19ab77cd01" in stored) == (False, False)
    assert "--key accuracy" in docker_product.report()


def test_a_timeout_names_the_line_that_hangs(docker_product):
    docker_product.write("hang.py", FILES["hang.py"])
    docker_product("run", *TINY, "--timeout", "4", "--", "python hang.py; echo done")
    cell = docker_product.cells()["hang"]
    assert (cell["outcome"], cell["failure"]["script_line"]) == ("timeout", 2)


def test_output_is_compared_wherever_it_goes(docker_product):
    noisy = "import random, time, warnings\nprint(random.random(), time.time())\n"
    docker_product.write("same.py", f"import os\n{noisy}warnings.warn(os.environ['SIDE'])")
    docker_product.write("other.py", f"import os\n{noisy}print('loss', os.environ['SIDE'])")
    forms = ["python {}", "python {} 2>&1 | tee log", "python {} > out.txt"]
    lines = [form.format(name) for name in ("same.py", "other.py") for form in forms]
    write_commands(docker_product, lines)
    docker_product("run", *TINY, "--env", "SIDE=1", "--env", "SIDE=2")
    findings = docker_product.results()["findings"]
    assert [each["verdict"] for each in findings] == ["passes"] * 3 + ["changed"] * 3
    lines = {(d["script_file"], d["script_line"]) for f in findings for d in f["differences"]}
    assert lines == {("other.py", 4)}


def test_the_report_gives_a_command_that_repeats_the_run_and_notices_an_edit(docker_product):
    docker_product.write("show.py", "import sys\nassert sys.argv[1:] == ['a b']")
    docker_product("run", *TINY, "--name", "mine", "--", "python", "show.py", "a b", "c")
    (line,) = (each for each in docker_product.report().split("\n") if "paddle-matrix run" in each)
    assert shlex.split(line)[-7:] == ["--name", "mine", "--", "python", "show.py", "a b", "c"]
    docker_product("report", "--strict")
    docker_product.write("new.txt", "")
    docker_product("report", "--strict", status=3)


def test_the_terminal_says_what_drops_out_of_the_releases_to_pin(docker_product):
    docker_product.write("a.py", "import paddle")
    docker_product.write("b.py", "import paddle")
    run = ("run", "--paddle", "1.6.1,1.7.2", "--device", "cpu", "--", "python")
    assert "To pin" in docker_product(*run, "a.py").text
    assert "replaces the results of `python a.py`" in docker_product(*run, "a.py", "x").text
    docker_product.write("README.md", "An edit")
    said = docker_product(*run, "b.py").said
    assert "To pin" not in said
    assert "run again what is now stale: a." in said


def test_a_scenario_can_hold_a_command(docker_product):
    header = """
        # /// script
        # [tool.paddle-matrix]
        # command = "sh start.sh"
        # expect = {outcome = "wrong-result"}
        # ///
        import sys
        assert not sys.argv[1:]
        """
    docker_product.write("scenarios/started/repro.py", header)
    docker_product.write("scenarios/started/start.sh", "python repro.py flag")
    docker_product("run", *TINY)
    assert docker_product.cells()["started"]["failure"]["script_line"] == 8
    shutil.rmtree(docker_product.folder / "scenarios/started")
    docker_product.write("scenarios/other.py", "")
    docker_product("run", *TINY)
    assert list(docker_product.cells()) == ["other"]


def test_a_notebook_in_a_project_names_its_cell_and_the_program_that_it_starts(docker_product):
    for name in ("pyproject.toml", "lib/__init__.py", "lib/fit.py", "fit.py"):
        docker_product.write(name, FILES[name])
    docker_product.write("nb/own.ipynb", notebook("import lib\n1 / 0"))
    docker_product.write("nb/starts.ipynb", notebook("%cd ..\n!python fit.py bad"))
    docker_product("run", "nb", *TINY)
    own, starts = docker_product.cells().values()
    assert own["failure"]["script_cell"] == {"number": 1, "line": 2}
    assert starts["failure"]["script_file"] == "lib/fit.py"
    assert "nb/starts.ipynb, cell 1, line 2" in starts["notes"][0]
    docker_product("report", "--strict")


def test_diff_follows_values_through_several_programs(docker_product):
    docker_product.write("step.py", "import os, sys\nimport numpy\nx = numpy.loadtxt(sys.argv[1])")
    line = "echo 1 > a; echo $SIDE > b; python step.py a; python -m step b"
    sides = ("--env", "SIDE=1", "--env", "SIDE=2")
    found = json.loads(docker_product("diff", *TINY, *sides, "--json", "--", line).out)
    assert (found["answer"], found["file"], found["line"]) == ("differs", "step.py", 3)
    assert found["evaluation"] == 2
