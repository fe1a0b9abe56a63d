"""Which runs are reused. The runtime is a stand-in."""

import os

import pytest

from paddle_matrix import api


@pytest.fixture
def run(product, stand_in):
    script = product.write("bug.py", "import paddle")

    def run(**options):
        given = {"paddle": "1.7.2", "device": "cpu"} | options
        return api.run([script], api.Options(**given)).cells[0]

    return run


@pytest.mark.parametrize(
    ("options", "reused"),
    [
        ({}, True),
        ({"jobs": 1, "out": "other"}, True),
        ({"fresh": True}, False),
        ({"paddle": "1.7.1"}, False),
        ({"timeout": 9}, False),
        ({"memory": "1g"}, False),
        ({"isolate": True}, False),
        ({"no_adapt": "seed"}, False),
    ],
)
def test_whatever_can_change_an_outcome_runs_it_again(run, stand_in, options, reused):
    assert not run().cached
    assert run(**options).cached == reused
    assert len(stand_in.runs) == 2 - reused


def test_another_machine_shares_no_result(run, stand_in):
    run()
    stand_in.identity = "another"
    assert not run().cached


def test_a_cell_that_did_not_run_is_tried_again(run, stand_in):
    stand_in.is_sound = lambda seen: False
    assert run().outcome == "not-run"
    stand_in.is_sound = lambda seen: True
    assert run().outcome == "pass"


def test_a_damaged_entry_is_run_again(run, tmp_path):
    run()
    (entry,) = (tmp_path / "cache/attempts").iterdir()
    entry.write_bytes(entry.read_bytes()[:50])
    assert (run().cached, run().cached) == (False, True)


@pytest.mark.parametrize(("call", "reused"), [("open", True), ("os.path.getmtime", False)])
def test_touching_a_file_matters_only_to_a_script_that_reads_times(run, product, call, reused):
    product.write("bug.py", f"import os\n{call}('input.txt')")
    data = product.write("input.txt", "1")
    run()
    os.utime(data, (1, 1))
    assert run().cached == reused


def test_a_file_that_changes_during_the_run_gives_no_result(product, stand_in):
    script, data = product.write("bug.py", "open('input.txt')"), product.write("input.txt", "1")
    stand_in.is_sound = lambda _: bool(data.write_text("2"))
    (cell,) = api.run([script], api.Options(paddle="1.7.2", device="cpu")).cells
    assert (cell.outcome, "input.txt changed during the run" in cell.reason) == ("not-run", True)
