"""What is concluded where cells cannot be compared, or their files are lost."""

import numpy as np
import pytest

from paddle_matrix.outcomes.classification import CLASSIFIER
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.results.printouts import Experiment
from paddle_matrix.verdicts.conclusions import Rules, conclude
from tests.support.records import cell, column, printout, stored


@pytest.fixture
def finding_of(tmp_path):
    def finding_of(*cells):
        source = stored(tmp_path, *cells)
        (finding,) = conclude(source.results, source.folder).findings
        return finding

    return finding_of


@pytest.fixture
def printing(tmp_path):
    """A passing cell whose first run and one moved run have printed a text."""

    def printing(release, text, **more):
        first = printout(text).revised(process=7)
        runs = [first, first.of(Experiment("moved"), has_failed=False)]
        lines = "".join(f"{run.model_dump_json()}\n" for run in runs)
        (tmp_path / f"{release}.printed").write_text(lines)
        return cell(release, "pass", log=f"{release}.log", printed=first.digest, **more)

    return printing


@pytest.mark.parametrize(
    ("text", "no_adapt", "verdict"),
    [
        ("loss 0.2038", [], "changed"),
        ("loss 0.2038", ["seed"], "inconclusive"),
        ("loss 0.4076", ["seed"], "passes"),
    ],
)
def test_output_under_other_settings_is_no_change(finding_of, printing, text, no_adapt, verdict):
    cells = printing("2.6.2", "loss 0.4076"), printing("3.0.0", text, no_adapt=no_adapt)
    assert finding_of(*cells).verdict == verdict


def test_damaged_output_is_no_pass(finding_of, printing, tmp_path):
    cells = printing("2.6.2", "loss 0.4076"), printing("3.0.0", "loss 0.2038")
    (tmp_path / "3.0.0.printed").write_text('{"pieces": [[0, "without an origin"]]}')
    assert finding_of(*cells).verdict == "inconclusive"


def test_a_change_outranks_a_slowdown(finding_of, printing):
    finding = finding_of(
        printing("2.6.2", "loss 0.4076", timings={column("3.0.0").id: [1] * 4}),
        printing("3.0.0", "loss 0.2038", timings={column("2.6.2").id: [5] * 4}),
    )
    assert (finding.verdict, finding.slowdown.after_seconds) == ("changed", 5)


def test_a_change_across_devices_and_releases_blames_neither(finding_of, printing):
    finding = finding_of(
        printing("2.6.2", "loss 0.4076"), printing("3.0.0", "loss 0.2038", cudnn="7.6")
    )
    assert (finding.verdict, finding.axis) == ("changed", None)


@pytest.mark.parametrize(
    ("files", "no_adapt", "words"),
    [("ab", [], None), ("ab", ["seed"], "`--no-adapt`"), ("a", [], "missing or damaged")],
)
def test_outputs_that_are_not_compared_say_so(finding_of, tmp_path, files, no_adapt, words):
    for number, name in enumerate(files):
        np.savez(tmp_path / f"{name}.npz", x=number)
    finding = finding_of(
        cell("2.6.2", "pass", log="a.log", outputs="a"),
        cell("3.0.0", "pass", log="b.log", outputs="b", no_adapt=no_adapt),
    )
    assert len(finding.drifts) == (0 if words else 1)
    assert [words in note for note in finding.notes] == ([True] if words else [])


class FaultyRules(Rules):
    def classify(self, cell, evidence, log):
        raise KeyError


@pytest.mark.parametrize(
    ("evidence", "rules"),
    [("{", Rules()), (Evidence(exit_code=0).model_dump_json(), FaultyRules())],
)
def test_a_stored_outcome_stays_if_it_cannot_be_judged_again(tmp_path, evidence, rules):
    (tmp_path / "a.json").write_text(evidence)
    old = cell("1.7.2", "error", log="a.log", classifier=CLASSIFIER - 1)
    source = stored(tmp_path, old, scripts=[ScriptInfo(scenario="bug")])
    (judged,) = conclude(source.results, source.folder, lambda _: rules).cells
    assert judged.outcome == "error"


def test_better_rules_improve_stored_results(tmp_path):
    (tmp_path / "a.log").write_text("")
    (tmp_path / "a.json").write_text(Evidence(exit_code=-11).model_dump_json())
    source = stored(tmp_path, cell("1.7.2", "error", log="a.log", classifier=CLASSIFIER - 1))
    (judged,) = conclude(source.results, source.folder).cells
    assert (judged.outcome, judged.failure.exception) == ("crash", "SIGSEGV")
