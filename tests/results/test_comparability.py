"""Runs with other settings form no boundary. The runtime is a stand-in."""

import dataclasses

import pytest

from paddle_matrix import api
from paddle_matrix.config.axes import AxisOptions
from paddle_matrix.config.matrix import Limits
from paddle_matrix.results.cell import Conditions

# These choose what runs, when, or where its results go. A card's model is part of each cell.
# The data is a part of a script's version.
# A script that reads what was cut from a wheel has no outcome at all.
CHANGE_NO_OUTCOME = (
    "config column select out jobs gpus cdi repeat fresh upgrade no_controls failed "
    "update_expectations lang formats disk_budget whole_wheels no_cdi strict_axes data"
)


@pytest.fixture
def run(product, stand_in):
    """Runs a script that fails on 3.2.1 alone, into one folder."""
    stand_in.behaviour = lambda seen: seen.paddle != "3.2.1"
    script = product.write("bug.py", "import paddle")

    def run(paddle, matrix="{}", **options):
        product.write("matrix.yaml", matrix)
        return api.run([script], api.Options(paddle=paddle, **options)).results

    return run


def test_every_option_and_limit_is_a_condition_or_known_to_change_no_outcome():
    options, axes = ({f.name for f in dataclasses.fields(c)} for c in (api.Options, AxisOptions))
    settings = (options - axes - set(CHANGE_NO_OUTCOME.split())) | set(Limits.model_fields)
    assert settings <= set(Conditions.model_fields)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ({"matrix": "limits: {processes: 64}"}, "limit of `processes`"),
        ({"matrix": "base_image: example.test/base"}, "`base_image`"),
        ({"memory": "1g"}, "`--memory`"),
        ({"no_adapt": "seed"}, "`--no-adapt`"),
        ({"isolate": True}, "`--isolate`"),
    ],
)
def test_a_setting_that_could_be_the_cause_prevents_a_verdict(run, setting, words):
    run("3.2.0")
    (finding,) = run("3.2.1", **setting).findings
    assert finding.verdict == "inconclusive"
    assert f"did not have the same {words}" in finding.summary
    assert run("3.2.0", **setting).findings[0].verdict == "regressed"


def test_so_does_another_runtime(run, stand_in):
    run("3.2.0")
    stand_in.name = "local"
    assert "same `--runtime`" in run("3.2.1").findings[0].summary


@pytest.mark.parametrize("setting", [{"memory": "8g"}, {"timeout": 5}, {"jobs": 1}])
def test_one_that_cannot_does_not(run, setting):
    run("3.2.0")
    assert run("3.2.1", **setting).findings[0].verdict == "regressed"


def test_another_machine_is_named(run, stand_in):
    run("3.2.0")
    stand_in.identity = "another"
    (finding,) = run("3.2.1").findings
    assert finding.verdict == "regressed"
    assert "did not all use the same machine" in finding.notes[-1]


def test_files_that_ran_one_cell_with_other_settings_do_not_make_it_flaky(run, stand_in, product):
    run("3.2.1", out="a")
    stand_in.behaviour = lambda seen: True
    run("3.2.1", out="b", memory="8g")
    results = api.report([product.folder / "a", product.folder / "b"]).results
    assert results.findings[0].verdict == "passes"
    assert "ran it with other settings" in results.notes[0]


def test_running_one_side_again_leaves_a_boundary_confirmed(run):
    assert run("3.2.0,3.2.1").findings[0].notes == ()
    assert run("3.2.1", fresh=True).findings[0].notes == ()


def test_a_file_that_changed_between_the_runs_prevents_a_verdict(docker_product):
    docker_product.write("bug.py", "assert open('tad.n'[::-1]).read() == '1'")
    for release, content in (("1.6.1", "1"), ("1.7.2", "2")):
        docker_product.write("n.dat", content)
        docker_product("run", "bug.py", "--paddle", release, "--device", "cpu")
    assert "did not have the same n.dat" in docker_product.finding()["summary"]
