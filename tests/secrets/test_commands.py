"""A hidden value reaches the script, and no file, name or line of output. On real Paddle."""

import pytest

from paddle_matrix import api
from paddle_matrix.storage import Cache
from tests.support.product import BOTH, TINY
from tests.support.stand_in import Passes

SECRET = "hf_Qx7LmZp2Vw9RtKb4"
GIVEN = ("--env", f"HF_TOKEN={SECRET}", "--format", "html,junit", "-v")
READS = "import os\nimport paddle\ntoken = os.environ['HF_TOKEN']\n"
FAILS = READS + "print(token)\nif len(token) == 19:\n    raise ValueError('x' * 285 + token)\n"


def assert_hidden(product, finished):
    everything = list(product.folder.rglob("*"))
    contents = [path.read_bytes().decode(errors="replace") for path in everything if path.is_file()]
    for text in (finished.text, *map(str, everything), *contents):
        assert SECRET[:8] not in text
        assert SECRET[-8:] not in text


@pytest.mark.parametrize(
    "command", ["run", "bisect", pytest.param("reduce", marks=pytest.mark.slow)]
)
def test_a_script_that_prints_it_and_fails_with_it(docker_product, command):
    docker_product.write("bug.py", FAILS)
    where = BOTH if command == "bisect" else TINY
    assert_hidden(docker_product, docker_product(command, "bug.py", *where, *GIVEN))
    assert docker_product.cells()["bug"]["failure"]["exception"] == "ValueError"
    assert 'HF_TOKEN="$HF_TOKEN"' in docker_product.report()
    newest = sorted(
        Cache.from_environment().attempts.glob("*.zip"), key=lambda p: -p.stat().st_mtime
    )
    assert not any(SECRET.encode() in path.read_bytes() for path in newest[:200])


@pytest.mark.parametrize("command", ["run", "triage"])
def test_a_reply(docker_product, command):
    docker_product.write("issue.md", f"On 1.6.1 it fails:\n\n```python\n{FAILS}```\n")
    assert_hidden(docker_product, docker_product(command, "issue.md", *TINY, *GIVEN))
    assert 'HF_TOKEN="$HF_TOKEN"' in (docker_product.folder / "reports/reply.md").read_text()


def test_a_suite_that_has_it_in_an_id_and_an_assertion(docker_product):
    test = (
        "import pytest\n@pytest.mark.parametrize('t', [token])\ndef test_it(t): assert 3 * t == ''"
    )
    docker_product.write("test_a.py", READS + test)
    assert_hidden(docker_product, docker_product("test", *TINY, *GIVEN))
    assert [cell["outcome"] for cell in docker_product.results()["cells"]] == ["wrong-result"]


@pytest.mark.parametrize("command", ["run", "diff"])
def test_two_values_are_still_told_apart(docker_product, command):
    docker_product.write(
        "bug.py", READS + "print(token[:-1])\nprint(len(token))\nOUTPUTS = {token: 1}"
    )
    finished = docker_product(command, "bug.py", *TINY, *GIVEN, "--env", "HF_TOKEN=another-one")
    assert_hidden(docker_product, finished)
    assert "another-one" not in finished.text + docker_product.report()
    assert 'HF_TOKEN="$HF_TOKEN_2"' in docker_product.report()
    assert command == "diff" or docker_product.finding()["verdict"] == "changed"


def test_an_outcome_is_judged_before_masking(docker_product):
    docker_product.write("bug.py", "assert False")
    docker_product("run", "bug.py", *TINY, "--env", "SECRET=AssertionError")
    assert docker_product.cells()["bug"]["outcome"] == "wrong-result"


def test_expectations_are_written_without_it_and_hold_for_any_value(product, stand_in):
    script = product.write("bug.py", "import paddle\n")
    options = {"paddle": "3.3.1", "device": "cpu"}
    api.run([script], api.Options(env=[f"TOKEN={SECRET}"], update_expectations=True, **options))
    assert SECRET not in script.read_text()
    stand_in.behaviour = lambda seen: False
    assert api.run([script], api.Options(env=["TOKEN=rotated"], **options)).cells[0].unexpected


def test_runs_with_different_values_do_not_blame_the_release(product, stand_in):
    script = product.write("bug.py", "import paddle")
    stand_in.behaviour = lambda seen: seen.variables["MODE"] == "first-choice"
    for release, mode in (("3.3.0", "first-choice"), ("3.3.1", "second-choice")):
        done = api.run([script], api.Options(paddle=release, device="cpu", env=[f"MODE={mode}"]))
    assert done.results.findings[0].verdict == "inconclusive"


def test_a_stored_placeholder_is_never_run_as_the_value(product, stand_in):
    script, options = product.write("bug.py", "import paddle"), {"paddle": "3.3.1", "device": "cpu"}
    stand_in.behaviour = lambda seen: False
    api.run([script], api.Options(env=[f"TOKEN={SECRET}"], **options))
    (cell,) = api.run([script], api.Options(failed=True, **options)).cells
    assert (cell.outcome, "`--env TOKEN=VALUE`" in cell.reason) == ("not-run", True)


@pytest.mark.parametrize("given", [SECRET, f"TOKEN={SECRET}\n", f"TOKEN:{SECRET}=="])
def test_a_mistake_in_the_option_does_not_repeat_it(product, given):
    assert SECRET[:8] not in product("run", "--env", given, status=2).text


@pytest.mark.parametrize("name", ["MODEL", "MODEL_KEY"])
def test_a_report_that_quotes_the_value_gets_the_same_answer(triage, name):
    message = "cannot load resnet50_vd from the cache"
    text = (
        f"On 3.3.1:\n\n```python\nimport paddle\npaddle.load('m')\n```\n\nValueError: {message}\n"
    )
    options = {"paddle": "3.3.0,3.3.1", "env": [f"{name}=resnet50_vd"]}
    answered = triage(text, lambda seen: seen.paddle == "3.3.0" or message, **options)
    assert answered.reply.startswith("**Regressed in 3.3.1")
    assert ("resnet50_vd" in answered.reply) == (name == "MODEL")


def test_so_does_a_bisection_that_matches_it(product, stand_in):
    stand_in.behaviour = lambda seen: seen.paddle == "3.3.0" or "cannot load resnet50_vd"
    options = api.Options(paddle="3.3.0,3.3.1", env=["MODEL=resnet50_vd"])
    found = api.bisect(product.write("bug.py", "import paddle"), options, match="resnet50_vd")
    assert found.finding.verdict == "regressed"


def test_expected_output_that_holds_it_is_met_on_another_machine(product, stand_in, monkeypatch):
    stand_in.behaviour = lambda seen: Passes(
        f"model resnet50_vd acc 0.{int(seen.paddle[-1]) * 7 + 1}5"
    )
    script = product.write("bug.py", "import paddle\nprint(paddle.run())\n")
    options = {"paddle": "3.3.0,3.3.1", "device": "cpu", "env": ["MODEL=resnet50_vd"]}
    api.run([script], api.Options(update_expectations=True, **options))
    assert 'prints = "model <hidden> acc 0.85"' in script.read_text()
    monkeypatch.setenv("PADDLE_MATRIX_CACHE", str(product.folder / "elsewhere"))
    assert api.exit_status(api.run([script], api.Options(**options)).cells, strict=True) == 0
