"""The verdict `changed`, from the first run to the reports, against the stand-in runtime."""

import random
import shutil
from collections import Counter
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pytest

from paddle_matrix import api
from paddle_matrix.vocabulary import version_key
from tests.support.stand_in import Passes

SCRIPT = "import paddle\nprint(paddle.round(x))\n"
TENSOR = "Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient={}, 1.)"
FOUR = "3.2.0,3.2.1,3.2.2,3.3.0"


@pytest.fixture
def run(product, stand_in):
    script = product.write("bug.py", SCRIPT)

    def run(prints, **options):
        stand_in.behaviour = lambda seen: Passes(f"{prints(seen)}\n")
        return api.run([script], api.Options(**{"device": "cpu", "paddle": FOUR} | options))

    return run


def rounds_to_even_from(release):
    return lambda seen: "[2.]" if version_key(seen.paddle) >= version_key(release) else "[3.]"


def blame(run):
    (finding,) = run.results.findings
    return finding.verdict, finding.axis, finding.before, finding.after


def with_header(product, *lines):
    header = "".join(
        f"# {line}\n" for line in ("/// script", "[tool.paddle-matrix]", *lines, "///")
    )
    product.write("bug.py", header + SCRIPT)


def test_it_names_the_boundary_and_the_line_that_printed(run):
    done = run(rounds_to_even_from("3.2.2"))
    assert blame(done) == ("changed", "paddle", "3.2.1", "3.2.2")
    (difference,) = done.results.findings[0].differences
    assert (difference.before_text, difference.after_text) == ("[3.]", "[2.]")
    assert (difference.script_line, difference.script_code) == (2, "print(paddle.round(x))")
    assert {cell.outcome for cell in done.cells} == {"pass"}
    assert api.exit_status(done.cells) == 0


def test_cells_that_differ_only_in_form_run_once(run, stand_in):
    done = run(lambda seen: "paddle.Size([2])" if seen.paddle == "3.3.0" else "[2]")
    assert blame(done)[0] == "passes"
    assert len(stand_in.runs) == 4


def test_a_second_run_finds_all_its_repeats_in_the_cache(run, stand_in):
    first, count = blame(run(rounds_to_even_from("3.2.2"))), len(stand_in.runs)
    assert blame(run(rounds_to_even_from("3.2.2"))) == first
    assert len(stand_in.runs) == count


def test_numbers_that_follow_the_seed_are_compared_seed_for_seed(run):
    assert blame(run(lambda seen: 1.2345 / seen.seed))[0] == "passes"
    halved = run(lambda seen: 1.2345 / seen.seed / (1 + (seen.paddle == "3.3.0")), fresh=True)
    assert blame(halved) == ("changed", "paddle", "3.2.2", "3.3.0")


def unrepeatable(seen, counts):
    counts[seen.paddle] += 1
    return random.Random(f"{seen.paddle} {counts[seen.paddle]}").random()


def test_a_number_that_never_repeats_is_not_called_a_pass(run, product):
    with_header(product, 'fail_on = ["changed"]')
    done = run(partial(unrepeatable, counts=Counter()))
    (finding,) = done.results.findings
    assert finding.verdict == "inconclusive"
    assert "what bug.py:6 prints, since it differs from run to run" in finding.summary
    assert finding.not_compared
    assert api.exit_status(done.cells) == 1


def test_one_further_run_clears_the_times_of_all_releases(run, product, stand_in):
    product.write("bug.py", "print(time.time() - start)")
    done = run(lambda seen: "took 0.00" if seen.is_moved else f"took 1.{seen.paddle[2::2]}")
    assert blame(done)[0] == "passes"
    assert [(seen.paddle, seen.seed, seen.warm) for seen in stand_in.runs[4:]] == [
        ("3.2.0", 1, False)
    ]


@pytest.mark.parametrize(("follows_draws", "verdict"), [(True, "inconclusive"), (False, "changed")])
def test_other_draws_are_not_blamed_on_the_arithmetic(run, stand_in, follows_draws, verdict):
    stand_in.draws = lambda seen: seen.paddle
    done = run(
        lambda s: f"{0.111 * int(s.paddle[2]) + s.seed_offset * follows_draws}",
        paddle="3.2.2,3.3.0",
    )
    assert blame(done)[0] == verdict
    assert ("Paddle's random numbers" in done.results.findings[0].summary) == follows_draws


def test_a_script_that_fails_under_the_moved_clock_is_not_called_a_pass(product, stand_in):
    stand_in.behaviour = lambda seen: not seen.is_moved and Passes(seen.paddle[2])
    done = api.run([product.write("bug.py", SCRIPT)], api.Options(paddle=FOUR, device="cpu"))
    assert blame(done)[0] == "inconclusive"
    assert {cell.outcome for cell in done.cells} == {"pass"}


def test_output_that_has_been_lost_is_not_called_the_same(run):
    run(rounds_to_even_from("3.3.0"))
    next(Path("reports").rglob("3.3.0*.printed")).unlink()
    (finding,) = api.report().results.findings
    assert (finding.verdict, "missing or damaged" in finding.summary) == ("inconclusive", True)


def test_but_output_that_was_found_to_be_the_same_stays_so_without_its_files(run):
    run(lambda seen: "paddle.Size([2])" if seen.paddle == "3.3.0" else "[2]")
    shutil.rmtree("reports/logs")
    assert api.report().results.findings[0].verdict == "passes"


def test_a_series_is_described_and_drawn(run):
    def prints(seen):
        factor = 2 if seen.paddle == "3.3.0" else 1
        return "\n".join(f"step {n} loss {(factor if n > 5 else 1) / n:.4f}" for n in range(1, 11))

    run(prints)
    files = api.report(rendering=api.Rendering(formats=("md", "html"))).files
    texts = {path.suffix: " ".join(path.read_text("utf-8").split()) for path in files}
    said = (
        "loss first differs at step 6 (0.1667 against 0.3333), by more than rounding; "
        "the last of 10 values is 0.1 against 0.2 (+100%)"
    )
    assert said in texts[".md"]
    assert said in texts[".html"]
    assert texts[".html"].count("<polyline class=") == 2


@pytest.mark.parametrize(
    ("code", "before", "after", "verdict"),
    [
        ("print(loss, time.time())", "loss 0.1 time 0.01 s", "loss 0.9 time 0.02 s", "changed"),
        ("print(loss, time.time())", "0.5 0.01", "nan 0.01", "changed"),
        ("print(bits)", "0x7fc00000", "0x3f800000", "changed"),
        ("print(y)", TENSOR.format(False), TENSOR.format(True), "changed"),
        ("paddle.version.show()", "minor: 2", "minor: 3", "passes"),
    ],
)
def test_what_counts_in_a_line(run, product, code, before, after, verdict):
    product.write("bug.py", code)
    assert blame(run(lambda seen: after if seen.paddle == "3.3.0" else before))[0] == verdict


def test_a_change_shows_beside_what_varies(run):
    counts = Counter()
    done = run(
        lambda s: f"noise {unrepeatable(s, counts)} value {rounds_to_even_from('3.3.0')(s)}",
        paddle="3.2.2,3.3.0",
    )
    assert blame(done) == ("changed", "paddle", "3.2.2", "3.3.0")
    assert any("differs from run to run" in note for note in done.results.findings[0].notes)


@pytest.mark.parametrize(
    ("options", "prints", "blamed"),
    [
        ({"env": ("A_B=0", "A_B=1")}, lambda seen: seen.variables["A_B"], ("A_B", "0", "1")),
        (
            {"packages": ("numpy==2.0.2", "numpy==2.2.6")},
            lambda seen: seen.versions["numpy"] == "2.0.2",
            ("numpy", "2.0.2", "2.2.6"),
        ),
        (
            {"python": "3.10,3.12"},
            lambda seen: seen.versions["python"].startswith("3.12"),
            ("python", "3.10", "3.12"),
        ),
    ],
)
def test_any_axis_can_be_blamed(run, options, prints, blamed):
    assert blame(run(prints, paddle="3.3.1", **options)) == ("changed", *blamed)


def test_a_control_run_keeps_paddle_from_being_blamed_for_python(run):
    done = run(lambda seen: seen.versions["python"].startswith("3.7"), paddle="2.4.2,2.5.0")
    assert blame(done) == ("changed", "python", "3.7", "3.10")


def test_a_failure_outranks_it(product, stand_in):
    stand_in.behaviour = lambda seen: seen.paddle != "3.3.0" and Passes(seen.paddle[-1])
    done = api.run([product.write("bug.py", SCRIPT)], api.Options(paddle=FOUR, device="cpu"))
    assert blame(done)[0] == "regressed"


def merged_after_runs_apart(run, prints, repeat):
    parts = [Path(release) for release in ("3.2.2", "3.3.0")]
    for part in parts:
        run(prints, paddle=part.name, out=part, repeat=repeat)
    return api.report(parts).results


@pytest.mark.parametrize(
    ("repeat", "verdict"), [(1, "inconclusive"), (2, "inconclusive"), (5, "changed")]
)
def test_columns_that_ran_apart_need_repeats_of_their_own(run, product, repeat, verdict):
    with_header(product, 'fail_on = ["changed"]')
    results = merged_after_runs_apart(run, rounds_to_even_from("3.3.0"), repeat)
    (finding,) = results.findings
    assert finding.verdict == verdict
    assert any("--repeat 5" in note for note in finding.notes) == (repeat < 5)
    assert api.exit_status(results.cells) == 1


def test_a_coin_that_falls_alike_twice_is_not_called_changed(run):
    tosses = iter([1, 1, 1, 0, 1])
    done = run(lambda seen: 0 if seen.paddle == "3.2.2" else next(tosses), paddle="3.2.2,3.3.0")
    assert blame(done)[0] == "inconclusive"


def test_bisect_finds_it_without_running_every_release(product, stand_in):
    stand_in.behaviour = lambda seen: Passes(rounds_to_even_from("3.1.0")(seen))
    found = api.bisect(product.write("bug.py", SCRIPT), api.Options(paddle=">=2.5"))
    finding = found.finding
    assert (finding.verdict, finding.before, finding.after) == ("changed", "3.0.0", "3.1.0")
    assert len(found.cells) <= 6


def test_fail_on_makes_it_unexpected(run, product):
    with_header(product, 'fail_on = ["changed"]')
    done = run(rounds_to_even_from("3.2.2"))
    assert [cell.paddle for cell in done.cells if cell.unexpected] == ["3.2.2"]
    assert api.exit_status(done.cells) == 1


@pytest.mark.parametrize("cause", ["paddle", "python"])
def test_fail_on_holds_when_a_control_run_shows_it(run, product, cause):
    with_header(product, 'fail_on = ["changed"]')
    done = run(lambda seen: seen.versions[cause].startswith(("2.4", "3.7")), paddle="2.4.2,2.5.0")
    assert (blame(done)[1], bool(done.results.controls)) == (cause, True)
    assert [cell.paddle for cell in done.cells if cell.unexpected] == ["2.5.0"]


def test_fail_on_holds_among_the_releases_that_pass(product, stand_in):
    with_header(product, 'fail_on = ["changed"]')
    prints = rounds_to_even_from("3.3.0")
    stand_in.behaviour = lambda seen: seen.paddle != "3.2.0" and Passes(prints(seen))
    done = api.run([Path("bug.py")], api.Options(paddle=FOUR, device="cpu"))
    assert blame(done)[0] == "fixed"
    assert [(c.paddle, c.instead) for c in done.cells if c.unexpected] == [("3.3.0", "another")]
    assert "differs between 3.2.2 and 3.3.0" in " ".join(done.results.findings[0].notes)


def test_a_run_that_fails_by_chance_does_not_hide_a_change_from_fail_on(product, stand_in):
    with_header(product, 'fail_on = ["changed"]')
    stand_in.behaviour = lambda s: (s.paddle, s.seed) != ("3.3.0", 3) and Passes(s.paddle[2])
    done = api.run([Path("bug.py")], api.Options(paddle="3.2.2,3.3.0", device="cpu", repeat=3))
    assert (blame(done)[0], api.exit_status(done.cells)) == ("flaky", 1)


def test_expectations_are_written_and_then_held(run, product):
    run(rounds_to_even_from("3.2.2"), update_expectations=True)
    assert 'prints = "[2.]"' in (product.folder / "bug.py").read_text()
    assert api.exit_status(run(rounds_to_even_from("3.2.2")).cells) == 0
    moved = run(rounds_to_even_from("3.3.0"), fresh=True)
    assert [cell.paddle for cell in moved.cells if cell.unexpected] == ["3.2.2"]


def test_every_format_shows_both_sides_as_text_and_groups_the_releases(run, product):
    hostile = "<script>alert(1)</script> ``` | \x1b[31m"
    run(lambda seen: hostile if seen.paddle == "3.3.0" else "plain")
    files = api.report(rendering=api.Rendering(formats=("md", "html", "junit"))).files
    texts = {path.suffix: path.read_text("utf-8") for path in files}
    assert "3.2.0 to 3.2.2" in texts[".md"]
    assert "\n````" in texts[".md"]  # a longer fence than the output has
    assert "<script>alert" not in texts[".html"]
    assert "&lt;script&gt;alert(1)" in texts[".html"]
    shown = ElementTree.fromstring(texts[".xml"]).findtext(".//system-out")
    assert "<script>alert(1)" in shown
    assert "plain" in shown
    assert not any("\x1b" in text for text in texts.values())


def test_a_line_of_several_versions_is_no_change(run, product):
    product.write("bug.py", "import paddle\nprint(paddle.version.major, paddle.version.minor)\n")
    assert blame(run(lambda seen: seen.paddle.replace(".", " ")[:3]))[0] == "passes"


def test_nor_is_the_version_of_python_as_a_tuple(run, product):
    product.write("bug.py", "print(sys.version_info[:2])")
    done = run(lambda s: tuple(map(int, s.versions["python"].split(".")[:2])), paddle="2.4.2,2.5.0")
    assert blame(done)[0] == "passes"
