"""Whole triages, on real Paddle."""

import json

import pytest

from tests.support.product import ROOT

REPORTS = ROOT / "tests/bug-reports"
EXPECTED = json.loads((REPORTS / "expected.json").read_text("utf-8"))
STATUS = {True: "present", False: "absent", None: "unknown"}
LEADS = {
    "onednn-from-windows": "**Regressed in 3.3.0; 3.2.2 is fine.**",
    "numpy-too-new": "**Needs NumPy below 2.4.**",
    "file-not-attached": "**Please attach `best.pdparams`**",
}


def triage(product, path, *options, status=0):
    return json.loads(product("triage", path, "--json", *options, status=status).out)


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("name", LEADS)
def test_one_command_gives_the_line_to_act_on(docker_product, name):
    assert triage(docker_product, REPORTS / f"{name}.md")["headline"].startswith(LEADS[name])


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("name", EXPECTED)
def test_each_release_that_is_run_is_judged_right(docker_product, name):
    wanted = {release: STATUS[shows] for release, shows in EXPECTED[name]["bug"].items()}
    path, status = next(REPORTS.glob(f"{name}.*")), 3 if name == "cpu-against-gpu" else 0
    found = triage(docker_product, path, "--paddle", ",".join(wanted), status=status)
    assert found["releases"].items() <= wanted.items()
    assert set(found["releases"].values()) == set(wanted.values())


@pytest.mark.slow
def test_a_long_script_is_reduced_and_its_wrong_call_is_named(docker_product):
    script = (ROOT / "benchmarks/long_scripts/tagger_cross_entropy.py").read_text("utf-8")
    report = docker_product.write(
        "issue.md", f"paddle 3.3.1\n```python\n{script}```\n\nAssertionError"
    )
    found = triage(docker_product, report, "--paddle", "2.6.2,3.3.1")
    assert (found["diff"]["call"], found["reduced"]["lines"] <= 25) == ("cross_entropy", True)
    assert found["reduced"]["text"] in found["reply"]
