"""A GPU run from finding a card to the report, on the stand-in of stage.py."""

import pytest

from paddle_matrix import api
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.storage import Cache
from tests.rehearsal.stage import FIT_CARD, Stage
from tests.support.product import ROOT

pytestmark = pytest.mark.slow

SCENARIO = ROOT / "scenarios/batch-norm-cudnn"


def users_results():
    """The cached results of the stand-in's card, which must not get into the user's cache."""
    attempts = Cache.from_environment().attempts.glob("*.zip")
    return {path for path in attempts if b"Tesla V100" in path.read_bytes()}


@pytest.fixture(scope="module")
def stage(engine, tmp_path_factory):
    return Stage(tmp_path_factory.mktemp("rehearsal"), "1.7.2", "--cudnn", "7.3,7.6")


@pytest.fixture(scope="module")
def results_before():
    return users_results()


@pytest.fixture(scope="module")
def run(stage, results_before):
    return stage.run(SCENARIO, cudnn="7.3,7.6")


def cell(run, cudnn, variant="repro"):
    (found,) = (c for c in run.cells if (c.variant, c.cudnn) == (variant, cudnn))
    return found


def test_the_verdict_blames_cudnn(run):
    verdicts = [(f.variant, f.verdict, f.axis) for f in run.results.findings]
    # The stand-in computes nothing, so the workaround's `OUTPUTS` are not those of the CPU.
    assert verdicts == [("repro", "environment", "cudnn"), ("workaround", "changed", "device")]
    assert {drift.output for drift in run.results.findings[1].drifts} == {"y"}
    assert api.exit_status(run.cells, strict=True) == api.ExitStatus.OK


def test_the_failure_is_read_from_paddles_own_message(run):
    failed = cell(run, "7.3")
    assert (failed.outcome, failed.failure.location) == ("error", "batch_norm_op.cu:287")
    assert {hint.id for hint in failed.hints} == {"batch-norm-bad-param", "cudnn-older-than-build"}


def test_the_workaround_gets_past_that_call(run):
    assert [cell(run, cudnn, "workaround").outcome for cudnn in ("7.3", "7.6")] == ["pass", "pass"]


def test_both_sides_are_confirmed(run):
    assert cell(run, "7.3").runs == ("error", "error")
    assert cell(run, "7.6").runs == ("pass", "pass")


def test_each_self_check_sees_its_own_cudnn(run):
    seen = {e.column.cudnn: e.self_check.cudnn for e in run.results.environments}
    assert seen == {None: None, "7.3": "7.3.1", "7.6": "7.6.5"}


def test_the_results_say_where_cudnn_came_from(run, stage):
    sources = {e.column.cudnn: e.self_check.cudnn_source for e in run.results.environments}
    assert sources["7.3"] in [file.name for file in shipped_catalog().cuda["10.0"].cudnn["7.3"]]
    assert f"cuDNN 7.3.1 from {sources['7.3']}" in stage.product.report().replace("\\", "")


def test_cells_get_the_card_that_fits_and_hold_its_lock(run, stage):
    of_cells = {(request.cards, request.was_locked) for request in stage.requests if request.cards}
    assert of_cells == {((FIT_CARD,), True)}
    assert "V100" in cell(run, "7.3").gpu


def test_the_report_names_the_cause_and_the_workaround(run, stage):
    report = stage.product.report()
    assert "it fails on 1.7.2 (cuDNN 7.3) and passes on 1.7.2 (cuDNN 7.6)" in report
    assert "batch_norm_op.cu:287" in report
    assert "| **reproduced** | It shows on 1.7.2 (cuDNN 7.3). | The workaround holds. |" in report


def test_a_card_that_gives_wrong_numbers_runs_no_script(stage):
    options = {"device": "gpu", "cudnn": "7.6", "fresh": True, "out": "wrong"}
    (refused,) = stage.run(SCENARIO / "repro.py", computes=False, **options).cells
    assert refused.outcome == "not-run"
    assert "gave wrong numbers" in refused.reason


def test_nothing_is_left_among_the_users_results(run, results_before):
    assert users_results() == results_before
