"""The released names of `paddle_matrix.api`, with their parameters and fields."""

import dataclasses
import inspect
from pathlib import Path

import pytest

from paddle_matrix import api
from tests.support.product import ROOT

PARAMETERS = {
    "run": "paths options monitor",
    "bisect": "path options monitor match",
    "report": "folders out rendering",
    "read_results": "folder",
    "explain": "text",
    "exit_status": "cells strict",
}
FIELDS = {
    "Run": "cells results files",
    "Bisection": "finding cells changes command",
    "Published": "results files unreadable changes",
    "Rendering": "formats against lang summary",
    "Results": "format tool cells findings scripts environments notes",
    "Cell": "scenario variant paddle device cudnn outcome reason cached seconds failure unexpected "
    "runs script_ending process_ending adaptations no_adapt timeout memory hints gpu log outputs "
    "notes script_digest stale finished classifier",
    "Finding": "scenario variant verdict before after summary notes drifts distances",
    "Failure": "exception operator location message script_line script_file script_code cause "
    "foreign",
    "Explanation": "failure environment hints",
}
OPTIONS = {
    **dict.fromkeys(["config", "paddle", "cudnn", "device", "jobs", "gpus", "timeout", "memory"]),
    **dict.fromkeys(["cdi", "fresh", "isolate", "failed", "update_expectations"], False),
    "select": (),
    "no_adapt": (),
    "runtime": "auto",
    "repeat": 1,
    "lang": "auto",
    "out": Path("reports"),
}


@pytest.mark.parametrize("name", PARAMETERS)
def test_functions_keep_their_parameters_and_need_no_new_one(name):
    released = PARAMETERS[name].split()
    parameters = list(inspect.signature(getattr(api, name)).parameters.values())
    assert [parameter.name for parameter in parameters[: len(released)]] == released
    assert all(added.default is not added.empty for added in parameters[len(released) :])


@pytest.mark.parametrize("name", FIELDS)
def test_records_keep_their_fields(name):
    record = getattr(api, name)
    fields = getattr(record, "__dataclass_fields__", None) or record.model_fields
    assert set(FIELDS[name].split()) <= set(fields)


def test_options_stay_a_frozen_dataclass_with_the_same_defaults():
    assert OPTIONS.items() <= dataclasses.asdict(api.Options()).items()
    options = api.Options(paddle="1.7", timeout=0.5, memory=1 << 30, no_adapt=("seed",))
    assert dataclasses.replace(dataclasses.replace(options, repeat=2), repeat=1) in {options}
    with pytest.raises(dataclasses.FrozenInstanceError):
        options.repeat = 2


def test_outcomes_and_verdicts_keep_their_words():
    outcomes = "pass error wrong-result crash timeout out-of-memory incompatible not-run"
    verdicts = (
        "inconclusive flaky environment device-specific mixed fixed regressed fails-everywhere "
        "api-change passes"
    )
    for words, kind in ((outcomes, api.Outcome), (verdicts, api.Verdict)):
        assert [kind[word.upper().replace("-", "_")] for word in words.split()] == words.split()
    assert [o for o in api.Outcome if not o.is_conclusive] == ["incompatible", "not-run"]
    assert [o for o in api.Outcome if o.is_conclusive and not o.fails] == ["pass"]


def test_errors_keep_their_statuses():
    statuses = {"OK": 0, "UNEXPECTED": 1, "BAD_INPUT": 2, "NOT_RUN": 3}
    assert statuses.items() <= api.ExitStatus.__members__.items()
    for error, status in ((api.InputError, 2), (api.Unavailable, 3)):
        assert issubclass(error, api.PaddleMatrixError)
        assert error.status == status


def test_a_cell_keeps_its_properties():
    cell = api.Cell(scenario="bug", paddle="1.7.2", device="gpu", cudnn="7.6", outcome="pass")
    column = cell.column
    assert (column.paddle, column.device, column.cudnn) == ("1.7.2", "gpu", "7.6")
    assert (str(column), column.id) == ("1.7.2 cuDNN 7.6", "1.7.2-cudnn7.6")
    assert (column.hardware, str(cell.name)) == ("cuDNN 7.6", "bug")
    assert (cell.flaky, cell.foreign) == (False, None)
    assert len({cell, cell.model_copy()}) == 1


def test_a_bisection_with_a_monitor(engine, tmp_path):
    class Listener(api.Monitor):
        def note(self, text):
            notes.append(text)

    notes, options = [], api.Options(paddle="1.6.1,1.7.2", out=tmp_path)
    found = api.bisect(ROOT / "tests/cases/feed-python-scalar.py", options, Listener())
    assert (found.finding.before, found.finding.after) == ("1.6.1", "1.7.2")
    assert [cell.paddle for cell in found.cells] == ["1.6.1", "1.7.2"]
    assert found.changes.endswith("v1.6.1...v1.7.2")
    assert "Tried 1.7.2: pass" in notes
