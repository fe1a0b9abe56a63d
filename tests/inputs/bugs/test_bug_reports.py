"""The answers to whole reports, on real Paddle."""

import json

import pytest

from tests.support.product import ROOT

REPORTS = ROOT / "tests/bug-reports"
EXPECTED = json.loads((REPORTS / "expected.json").read_text("utf-8"))
STATUS = {True: "present", False: "absent", None: "unknown"}
NEEDS = {
    "fixed-on-reporters-release": {"FLAGS_enable_pir_api": "0"},
    "flags-in-command": {"FLAGS_check_nan_inf": "1"},
    "numpy-too-new": {"numpy": "2.4.6"},
    "python312-no-setuptools": {"setuptools": "none"},
}


def path_of(name):
    return next(REPORTS.glob(f"{name}.*"))


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("name", EXPECTED)
def test_each_release_is_judged_right(docker_product, name):
    wanted = {release: STATUS[shows] for release, shows in EXPECTED[name]["bug"].items()}
    releases = ("--paddle", ",".join(wanted), "--device", "cpu")
    docker_product("run", path_of(name), *releases, status=3 if name == "cpu-against-gpu" else 0)
    (answer,) = docker_product.results()["reproductions"]
    assert answer["releases"] == wanted
    assert answer["needs"] == NEEDS.get(name, {})


def test_several_reports_in_one_run_each_get_their_answer_in_their_language(docker_product):
    names = ("value-never-fixed", "file-not-attached", "commenter-error-taken-as-reporters")
    docker_product("run", *map(path_of, names), "--paddle", "3.3.1", "--device", "cpu")
    answers = {
        each["scenario"]: each["answer"] for each in docker_product.results()["reproductions"]
    }
    assert [answers[name] for name in names] == ["reproduced", "not-checked", "reproduced"]
    sentences = ("you got `[-64.0, 0.0]`", "Could you attach `best.pdparams`", "**已复现。**")
    for name, own in zip(names, sentences, strict=True):
        reply = (docker_product.folder / f"reports/replies/{name}.md").read_text("utf-8")
        assert [words for words in sentences if words in reply] == [own]
        assert str(ROOT) not in reply


@pytest.mark.slow
@pytest.mark.parametrize(
    "wish",
    ["Expected:\n\n```\ninf\nnan\n```", "logsumexp has to be infinite. For max I expected nan."],
)
def test_a_release_that_mends_one_of_two_unlabelled_values_is_no_fix(docker_product, wish):
    code = "print(paddle.logsumexp(paddle.to_tensor([float('inf'), 1.0])).item())\n"
    code += "print(paddle.max(paddle.to_tensor([float('nan'), 1.0, 3.0])).item())\n"
    text = f"paddle 2.6.2\n\n```python\nimport paddle\n{code}```\n\n"
    text += f"I get\n\n```\nnan\n3.0\n```\n\n{wish}"
    docker_product(
        "run", docker_product.write("a.md", text), "--paddle", "2.6.2,3.3.1", "--device", "cpu"
    )
    releases = docker_product.results()["reproductions"][0]["releases"]
    assert releases["2.6.2"] == "present"
    assert releases["3.3.1"] != "absent"
