"""The verdict `slower`, against the stand-in runtime, which reports any time without taking it."""

import random
from itertools import chain, repeat

import pytest

from paddle_matrix import api
from paddle_matrix.vocabulary import version_key
from tests.support.stand_in import Passes

PAIR = "3.2.2,3.3.0"


@pytest.fixture
def run(product, stand_in):
    script = product.write("bug.py", "import paddle")

    def run(behaviour, **options):
        stand_in.behaviour = behaviour
        return api.run([script], api.Options(**{"device": "cpu", "paddle": PAIR} | options))

    return run


def taking(before, after, since="3.3.0"):
    return lambda seen: Passes(
        seconds=after if version_key(seen.paddle) >= version_key(since) else before
    )


def test_it_is_confirmed_by_runs_that_take_turns(run, stand_in):
    done = run(taking(0.5, 6))
    (finding,) = done.results.findings
    assert (finding.verdict, finding.before, finding.after) == ("slower", "3.2.2", "3.3.0")
    assert (finding.slowdown.before_seconds, finding.slowdown.after_seconds) == (0.5, 6)
    turns = [seen.paddle for seen in stand_in.runs[2:10]]
    assert turns == turns[:2] * 4
    assert set(turns) == {"3.2.2", "3.3.0"}
    assert api.exit_status(done.cells) == 0


@pytest.mark.parametrize(("before", "after"), [(5, 6), (0.001, 0.5), (3, 3)])
def test_a_small_factor_or_a_short_time_is_not_even_timed(run, stand_in, before, after):
    assert run(taking(before, after)).results.findings[0].verdict == "passes"
    assert len(stand_in.runs) == 2


@pytest.mark.parametrize("disturbed_runs", [1, 2, 3, 4])
def test_one_turn_at_the_usual_speed_clears_it(run, disturbed_runs):
    times = chain([9] * disturbed_runs, repeat(1))
    done = run(lambda seen: Passes(seconds=next(times) if seen.paddle == "3.3.0" else 1))
    (finding,) = done.results.findings
    assert (finding.verdict, finding.notes) == ("passes", ())


def test_a_hundred_steady_scripts_on_a_noisy_machine(product, stand_in):
    generators = {}

    def take_a_noisy_time(seen):
        # Cells run in threads, so one generator for all would deal its numbers in any order.
        cell = f"{seen.script} {seen.paddle}"
        noise = generators.setdefault(cell, random.Random(cell))
        return Passes(seconds=noise.choice([1, 1, 1, 1.5, 4, 14]))

    stand_in.behaviour = take_a_noisy_time
    scripts = [product.write(f"s{number}.py", f"x = {number}") for number in range(100)]
    results = api.run(scripts, api.Options(paddle=PAIR, device="cpu")).results
    assert {finding.verdict for finding in results.findings} == {"passes"}


def test_a_speed_up_is_a_note(run):
    (finding,) = run(taking(6, 0.5)).results.findings
    assert finding.verdict == "passes"
    assert finding.notes[0].startswith("It became faster: it takes 0.5")


def test_a_variable_can_slow_it_down_with_either_value(run):
    done = run(
        lambda seen: Passes(seconds=9 if seen.variables["A_B"] == "0" else 1),
        paddle="3.3.1",
        env=("A_B=0", "A_B=1"),
    )
    (finding,) = done.results.findings
    assert (finding.verdict, finding.axis, finding.after) == ("slower", "A_B", "0")


@pytest.mark.parametrize(("megabytes", "is_noted"), [(90, True), (60, False)])
def test_a_growth_in_memory_is_noted(run, megabytes, is_noted):
    done = run(lambda seen: Passes(memory=(megabytes if seen.paddle == "3.3.0" else 50) << 20))
    (finding,) = done.results.findings
    assert finding.verdict == "passes"
    assert any("90 MiB on 3.3.0" in note for note in finding.notes) == is_noted


@pytest.mark.parametrize(("before", "after", "runs"), [(2, 3, 6), (40, 60, 2)])
def test_a_smaller_factor_is_noted_and_a_long_run_is_not_repeated_for_it(
    run, stand_in, before, after, runs
):
    (finding,) = run(taking(before, after)).results.findings
    assert (finding.verdict, len(stand_in.runs)) == ("passes", runs)
    assert f"{before} s and 1 MiB on 3.2.2 (CPU); {after} s and 1 MiB on 3.3.0" in finding.notes[-1]


def test_bisect_finds_it(product, stand_in):
    stand_in.behaviour = taking(0.5, 6, since="3.1.0")
    script = product.write("bug.py", "import paddle")
    finding = api.bisect(script, api.Options(paddle=">=2.5")).finding
    assert (finding.verdict, finding.before, finding.after) == ("slower", "3.0.0", "3.1.0")


def test_fail_on_makes_it_unexpected(run, product):
    product.write("bug.py", '# /// script\n# [tool.paddle-matrix]\n# fail_on = ["slower"]\n# ///\n')
    assert [cell.paddle for cell in run(taking(0.5, 6)).cells if cell.unexpected] == ["3.3.0"]


@pytest.mark.parametrize(
    ("before", "after", "verdict", "status"), [(0.05, 3, "inconclusive", 1), (3, 0.05, "passes", 0)]
)
def test_columns_that_ran_apart_do_not_pass_if_one_seems_slower(
    run, product, before, after, verdict, status
):
    product.write("bug.py", '# /// script\n# [tool.paddle-matrix]\n# fail_on = ["slower"]\n# ///\n')
    parts = [product.folder / release for release in PAIR.split(",")]
    for part in parts:
        run(taking(before, after), paddle=part.name, out=part, repeat=2)
    results = api.report(parts).results
    assert (results.findings[0].verdict, api.exit_status(results.cells)) == (verdict, status)


def test_fail_on_holds_when_a_control_run_shows_it(run, product):
    product.write("bug.py", '# /// script\n# [tool.paddle-matrix]\n# fail_on = ["slower"]\n# ///\n')
    done = run(taking(0.5, 6, since="1.7.2"), paddle="1.6.1,1.7.2")
    assert done.results.controls
    assert [cell.paddle for cell in done.cells if cell.unexpected] == ["1.7.2"]
