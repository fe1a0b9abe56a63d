"""What the further runs make of a difference. A side is its first run, and then its moved runs."""

import random

import pytest

from tests.support.outputs import compared, verdict


@pytest.mark.parametrize(
    ("before", "moved", "after"),
    [
        ("[09:35:58] loss {}", "[04:47:31] loss {}", "[09:36:02] loss {}"),
        ("loss {} in 1.52", "loss {} in 0.00", "loss {} in 2.10"),
        ("{} 310.5", "{} 8388608.0", "{} 297.1"),
        ("loss: {} - 12ms/step", "loss: {} - 3us/step", "loss: {} - 2s/step"),
        (
            "[00:01<00:02, 9.31it/s, l={}]",
            "[00:00<?, ?it/s, l={}]",
            "[00:02<00:03, 7.20it/s, l={}]",
        ),
        ("({}, 0.731)", "({}, 0.000)", "({}, 0.802)"),
        ("/tmp/tmpa8_x/m {}", "/tmp/tmpqwer/m {}", "/tmp/tmp0z9k/m {}"),
        ("at 1798911282 {}", "at 1947905251 {}", "at 1798911299 {}"),
        ("Jan02_18-30-47 {}", "Sep23_04-47-31 {}", "Jan02_18-31-02 {}"),
        ("pid 7 {}", "pid 600 {}", "pid 12 {}"),
        ("run 1b4e28ba {}", "run 73019284 {}", "run ffe01c2d {}"),
    ],
)
def test_what_follows_the_incidentals_is_noise_and_what_stands_beside_it_counts(
    before, moved, after
):
    ours, made = [before.format(0.408), moved.format(0.408)], []
    assert verdict(ours, [after.format(0.408), moved.format(0.408)], clock=True, log=made) == "same"
    assert made == [(0, "moved")]
    (change,) = compared(ours, [after.format(0.204), moved.format(0.204)], clock=True).changes
    assert "from 0.408 to 0.204" in change.description


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (["took 0.0", "took 0.0"], ["took 0.1", "took 0.0"], "same"),
        (["1.31it/s", "?it/s"], ["1.20s/it", "?it/s"], "same"),
        (["0.408 950us", "0.408 1us"], ["0.408 3.0ms SLOW", "0.408 1us"], "same"),
        (["eta 1 day, 2:00:00", "eta 0:00:00"], ["eta 23:10:00", "eta 0:00:00"], "same"),
        (["Sat 0.5 9.1", "Tue 0.5 0.0"], ["Sun 0.5 9.7", "Tue 0.5 0.0"], "same"),
        (["due 2027-01-05", "due 2031-09-26"], ["due 2027-01-04", "due 2031-09-25"], "changed"),
        (["due 2027-01-05", "due 2031-09-26"], ["due 2027-01-06", "due 2031-09-26"], "same"),
        (["2027-01-02 19:01:07", "2027-01-02 19:01:15"], ["2027-01-02 19:01:09"], "same"),
        (["Jan 2", "Sep 23"], ["Jan 3", "Sep 23"], "same"),
        (["data 12%", "data 50%"], ["data 14%", "data 50%"], "same"),
        # A seed that is taken from the clock is the same in all moved runs.
        (["loss 0.412", "loss 0.655"], ["loss 0.731", "loss 0.655"], "same"),
        (["loss 0.412", "loss 0.655"], ["loss 0.731", "loss 0.328"], "not compared"),
        # Only the second of two lines of one statement is a duration.
        (["0.408\n1.25", "0.408\n0.00"], ["0.204\n1.31", "0.204\n0.00"], "changed"),
        # A line that is due every few seconds is never written under a clock that stands still.
        (
            [["step 31 loss 0.52", "end"], ["", "end"]],
            [["step 29 loss 0.26", "end"]],
            "not compared",
        ),
        ([["still working", "end"], ["", "end"]], [["", "end"]], "same"),
        (["\r1/9\r4/9\r9/9 0.408", "\r1/9\r9/9 0.408"], ["\r1/9\r9/9 0.408"], "same"),
        (["\r1/9\r4/9\r9/9 0.408", "\r1/9\r9/9 0.408"], ["\r1/9\r9/9 0.204"], "changed"),
        (["\r0.408\r0.301\r  "], ["\r0.204\r0.301\r  "], "changed"),
    ],
)
def test_a_script_that_reads_the_clock(before, after, expected):
    assert verdict(before, after, clock=True) == expected


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (["0.310", "0.770", "0.120"], ["0.520", "0.930", "0.410"], "not compared"),
        (["0.310 5", "0.770 5", "0.120 5"], ["0.520 6", "0.930 6", "0.410 6"], "changed"),
        (["2.310", "2.270", "2.340"], ["51.20", "50.90", "51.70"], "changed"),
        (["0.310", "0.770", "0.120"], ["nan"], "changed"),
        (["0.310", "0.770", "0.120"], ["nan", "0.930"], "not compared"),
        (["[0.11 0.2]", "[0.31 0.4]"], ["[0.1 0.2 0.3]"], "changed"),
        (["[0.11 0.2]", "[0.31]"], ["[0.1 0.2 0.3]"], "not compared"),
        # As on a GPU: the last digits move.
        (["0.407606", "0.407631", "0.407580"], ["0.407671", "0.407615", "0.407640"], "same"),
        (["0.407606", "0.407631", "0.407580"], ["0.409671", "0.409615", "0.409640"], "changed"),
        # Stray memory on one side is no noise, however far it moves, and whatever it hits.
        (["0.5"], ["3.1e-38", "4.2e+21", "7.7"], "not compared"),
        (["[0. 0.]"], ["[0. 3.25]", "[0. 0.]", "[0. 9.5]"], "not compared"),
        (["3"], ["140230111", "140877333"], "changed"),
        # `empty` is filled alike on both sides.
        (["[0. 0.]", "[77. 77.]"], ["[3.2e+11 0.]", "[77. 77.]"], "same"),
        (["1", "1", "1", "1", "0"], ["0"], "not compared"),
        (["a\nb", "a\nb\nc"], ["a"], "not compared"),
        (["check: OK"], ["check: MISMATCH", "check: OK"], "not compared"),
        (
            ["it is a cat", "it is a dog", "it is a cat"],
            ["it is a dog", "it is a fox"],
            "not compared",
        ),
        ([f"run {name}" for name in "abcde"], [f"run {name}" for name in "fghij"], "same"),
        (
            [f"{c} {c}a {c}b {c}c" for c in "abcde"],
            [f"{c} {c}a {c}b {c}c" for c in "fghij"],
            "not compared",
        ),
        (["alive\nalive", "alive"], ["alive"], "same"),
        (["s0 0.112\ns1 0.334", "s1 0.334\ns0 0.112"], ["s1 0.334\ns0 0.122"], "changed"),
        (["[1.4660155e+13]", "[77.]"], ["[0.]", "[77.]"], "same"),
        (["on 127.0.0.1:40311", "on 127.0.0.1:35002"], ["on 127.0.0.1:51773"], "same"),
        (["worker 0\nworker 1", "worker 1\nworker 0"], ["worker 1\nworker 0"], "same"),
        (["rank 0\nrank 1"], ["rank 1\nrank 0"], "changed"),
        (["0.408", None], ["0.204"], "not compared"),
    ],
)
def test_a_script_that_does_not(before, after, expected):
    assert verdict(before, after) == verdict(after, before) == expected


@pytest.mark.parametrize(("texts", "runs"), [(("0.408", "0.204"), 1), (("3", "2"), 4), ("ab", 4)])
def test_a_number_with_digits_needs_fewer_runs_than_a_coin(texts, runs):
    made = []
    assert verdict([texts[0]], [texts[1]], log=made) == "changed"
    assert sorted(made) == [(0, "moved")] * runs + [(1, "moved")] * runs


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize(("factor", "expected"), [(1, "same"), (1.02, "changed")])
def test_a_training_that_jitters_as_on_a_gpu(seed, factor, expected):
    jitter = random.Random(seed).gauss

    def run(scale):
        return "\n".join(f"{n} {scale * (1 + jitter(0, 1e-5 * n)) / n:.7f}" for n in range(1, 30))

    assert verdict([run(1) for _ in "abc"], [run(factor) for _ in "abc"]) == expected


@pytest.mark.parametrize(
    ("before", "after", "reseeded", "expected"),
    [
        ("0.412", "0.731", ("0.655", "0.203"), "not compared"),
        ("0.412 x 2.50", "0.731 x 3.50", ("0.655 x 2.50", "0.203 x 3.50"), "changed"),
        ("0.412", "nan", ("0.655", "nan"), "changed"),
        ("[0.412]", "[0.731 0.1]", ("[0.655]", "[0.203 0.4]"), "changed"),
        ("cat", "dog", ("dog", "dog"), "not compared"),
    ],
)
def test_sides_that_draw_other_numbers_count_only_where_those_do_not(
    before, after, reseeded, expected
):
    assert verdict([before], [after], draws="ab", reseeded=reseeded) == expected
    assert verdict([before], [after], draws="aa") == "changed"


FACTS = (
    {"paddle": "2.6.2", "python": "3.7.12", "commit": "8ce0de584c5705", "h11": "0.14.0"},
    {"paddle": "3.0.0rc1", "python": "3.10.14", "commit": "7688495538f4d6", "h11": "0.16.0"},
)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("PaddlePaddle v2.6.2", "PaddlePaddle v3.0.0rc1", "same"),
        ("paddle-2.6.2, needs 2.6.2", "paddle-3.0.0rc1, needs 2.6.2", "same"),
        ("Paddle 2.6 on py3.7", "Paddle 3.0 on py3.10", "same"),
        ("版本：2.6.2 (8ce0de5)", "版本：3.0.0rc1 (7688495)", "same"),
        ("3.7.12 | by x | (default, Oct 26) \n[GCC 9.4.0]", "3.10.14 (main) [GCC 12.3.0]", "same"),
        ("accuracy 0.14", "accuracy 0.16", "changed"),
        ("perplexity 2.6", "perplexity 3.0", "changed"),
        ("count 2", "count 3", "changed"),
        ("loss 2.6", "loss 3.1", "changed"),
        ("10.0.0.1", "10.0.0.2", "changed"),
    ],
)
def test_an_environments_own_versions_are_known(before, after, expected):
    made = []
    assert verdict([before], [after], facts=FACTS, log=made) == expected
    assert bool(made) == (expected == "changed")


def test_a_loss_that_falls_because_the_moved_run_trains_for_longer_is_no_time():
    before, after = ["0.4120", "0.0031"], ["0.2060", "0.0016"]
    assert verdict(before, after, clock=True, moved_seconds=9) == "not compared"


def log_of(values, every=10):
    return "\n".join(f"epoch 1 step {every * n} loss: {v:.7f}" for n, v in enumerate(values, 1))


def test_a_series_says_where_it_parts_and_how_it_ends():
    ours = [2 / n for n in range(1, 1001)]
    theirs = [value * (2 if n >= 749 else 1) for n, value in enumerate(ours)]
    (change,) = compared([log_of(ours)], [log_of(theirs)]).changes
    series = change.series
    assert (series.name, series.length, series.parts_at) == ("loss", 1000, 7500)
    assert (series.rounding_from, series.before[-1], series.after[-1]) == (None, 0.002, 0.004)
    assert len(series.steps) == len(series.before) <= 200
    assert {10, 7500, 10000} <= set(series.steps)


def test_a_series_that_starts_with_rounding_and_grows_has_changed():
    theirs = [1, 1, 1.0000003, 1.000002, 1.00005, 1.003]
    (change,) = compared([log_of([1] * 6)], [log_of(theirs)]).changes
    assert (change.series.rounding_from, change.series.parts_at) == (30, 50)


def test_each_number_of_a_long_line_counts():
    def line(shift):
        return f"09:35:58 { {n: round(shift + n % 50 / 100, 2) for n in range(5000)} }"

    assert verdict([line(0.1)], [line(0.3)], clock=True) == "changed"


@pytest.mark.parametrize(
    ("line", "parting"), [("Epoch {0}: {1}", ("Epoch", 2)), ("epoch 0 loss {1}", ("value", 3))]
)
def test_a_step_has_the_lines_own_name_and_number_or_is_counted(line, parting):
    sides = (
        ["\n".join(line.format(*each) for each in enumerate([0.9, 0.8, x]))] for x in (0.7, 0.6)
    )
    (change,) = compared(*sides).changes
    assert (change.series.counter, change.series.parts_at) == parting


def test_the_series_of_a_progress_bar_ends_with_its_last_drawing():
    sides = (["".join(f"\r{n}ms|{n * x:.3f}" for n in range(1, 6))] for x in (0.111, 0.222))
    (change,) = compared(*sides).changes
    assert (change.series.name, change.series.after[-1]) == ("", 1.11)


def test_durations_are_not_counted_among_the_values_that_changed():
    sides = ([f"[1.25 {x} 0.731]", f"[0.00 {x} 0.000]"] for x in (0.408, 0.204))
    before, after = sides
    (change,) = compared(before, [after[0].replace("1.25", "1.61"), after[1]], clock=True).changes
    assert change.description == "1 value changed beside noise, the first from 0.408 to 0.204"


def test_lines_without_a_steady_order_are_no_series():
    before, after = (
        ["a 0.111\na 0.222\na 0.333", "a 0.333\na 0.111\na 0.222"],
        ["a 0.222\na 0.111\na 0.444"],
    )
    (change,) = compared(before, after).changes
    assert (change.series, "from 0.333 to 0.444" in change.description) == (None, True)


def test_a_gap_below_atol_is_not_called_rounding():
    sides = ([log_of([n * rate for n in range(1, 6)])] for rate in (8e-7, 4e-7))
    (change,) = compared(*sides).changes
    assert (change.series.parts_at, change.series.rounding_from) == (30, None)
