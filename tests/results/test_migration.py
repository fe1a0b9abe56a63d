"""What earlier releases stored in another form. tests/compatibility has their whole folders."""

from paddle_matrix.outcomes.classification import classify
from paddle_matrix.results.evidence import Evidence, Failure, ScriptEnd
from paddle_matrix.results.migration import language_of_reply, migrate, migrate_evidence
from paddle_matrix.results.model import Results
from tests.support.records import cell


def test_a_stored_run_that_knows_only_of_both_places_keeps_its_outcome():
    stored = b'{"script": {"ending": "finished"}, "exit_code": 0, "both_places": true}'
    result = classify(cell("2.4.2", "pass"), migrate_evidence(stored), "")
    assert (result.outcome, "both were the CPU" in result.notes[0]) == ("pass", True)


def test_a_stored_crash_at_exit_equals_a_new_one():
    evidence = Evidence(script=ScriptEnd(ending="finished"), exit_code=-11)
    new = classify(cell("2.4.2", "pass"), evidence, "").failure
    at_exit = Failure(exception="SIGSEGV", message="It died while exiting, after a good run.")
    cells = [cell("2.4.2", "crash", failure=f) for f in (at_exit, Failure(exception="SIGSEGV"))]
    results = migrate(Results(cells=cells, controls=cells))
    for first, second in (results.cells, results.controls):
        assert (first.failure, first.failure.at_exit, second.failure.at_exit) == (new, True, False)


def test_a_stored_difference_knows_whether_its_change_has_figures():
    sides = {"before": "a", "after": "b", "before_text": "1", "after_text": "2"}
    differences = [sides | {"change": c} for c in ("the text changed", "it moved from 1 to 2")]
    finding = {"scenario": "bug", "verdict": "changed", "differences": differences}
    (migrated,) = migrate(Results(cells=(), findings=[finding])).findings
    assert [each.has_figures for each in migrated.differences] == [False, True]


def test_an_earlier_reply_shows_its_language(tmp_path):
    missing, reply = tmp_path / "bug.md", tmp_path / "reply.md"
    assert language_of_reply(missing, reply) == "en"
    reply.write_text("已复现。\n\n复现命令：\n", "utf-8")
    assert language_of_reply(missing, reply) == "zh"
