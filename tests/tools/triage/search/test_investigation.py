"""The runs that a triage chooses and the line that it opens with, against the stand-in runtime."""

import re
from itertools import count

import pytest

from paddle_matrix import api
from paddle_matrix.errors import Unavailable
from paddle_matrix.planning.gpus import Gpu
from paddle_matrix.provision.disk.space import Cost, Space
from paddle_matrix.tools.triage.search.allowance import Budget
from paddle_matrix.vocabulary import version_key
from tests.support.reports import CODE, FAILS, MESSAGE, during, failing
from tests.support.stand_in import Passes


@pytest.fixture
def built(monkeypatch, stand_in):
    """The releases that are built, as is each that has run. Any other takes 1 GiB."""
    releases = set()

    def cost(_, layers):
        there = releases | {seen.paddle for seen in stand_in.runs}
        wanted = {layer.label.partition("-")[0] for layer in layers}
        return Cost(store=len(wanted - there) << 30)

    monkeypatch.setattr(Space, "cost", cost)
    monkeypatch.setattr(Space, "reserve", cost)
    return releases


def headline(found):
    return found.reply.partition("\n")[0]


def lead(found):
    return headline(found).split("**")[1]


def releases_run(stand_in):
    return list(dict.fromkeys(seen.paddle for seen in stand_in.runs))


@pytest.mark.parametrize(
    ("theirs", "behaviour", "wanted", "boundary"),
    [
        ("3.3.1", during("3.3.0"), "Regressed in 3.3.0; 3.2.2 is fine.", ("3.2.2", "3.3.0")),
        ("3.3.1", during("2.4.1"), "Regressed in 2.4.1; 2.4.0 is fine.", ("2.4.0", "2.4.1")),
        ("2.6.2", during("2.5", "2.6.2"), "Fixed in 3.0.0: please upgrade.", ("2.6.2", "3.0.0")),
        ("2.6", during("2.6.0", "2.6.0"), "Fixed in 2.6.1: please upgrade.", ("2.6.0", "2.6.1")),
        ("develop", during("2.0", "2.6.2"), "Fixed in 3.0.0: please upgrade.", ("2.6.2", "3.0.0")),
    ],
)
def test_it_finds_the_neighbouring_releases(triage, built, theirs, behaviour, wanted, boundary):
    found = triage(f"paddle {theirs}\n{FAILS}", behaviour, disk=99 << 30)
    assert (lead(found), (found.reproduction.before, found.reproduction.after)) == (
        wanted,
        boundary,
    )
    assert "/compare/v{}...v{}>".format(*boundary) in found.reply


def test_it_follows_their_failure_and_no_other(triage):
    def behaviour(seen):
        return (
            "Another kernel is not registered" if seen.paddle == "3.2.2" else during("3.2.2")(seen)
        )

    found = triage(f"paddle 3.3.1\n{FAILS}", behaviour, paddle=">=3.2")
    assert lead(found) == "Regressed after 3.2.1 and by 3.3.0."


def test_it_follows_a_wrong_value_through_releases_that_all_pass(triage):
    def behaviour(seen):
        return Passes("0.0\n" if seen.paddle < "3.1.1" else "2.0\n")

    found = triage(f"paddle 3.0.0\n{CODE}It gives 0 but should give 2.", behaviour, paddle=">=3")
    assert lead(found) == "Fixed in 3.1.1: please upgrade."


def test_paddle_bounds_the_search_and_matrix_yaml_does_not(triage, product, stand_in):
    product.write("matrix.yaml", "paddle: 1.7.2\npython: [3.6, 3.7]\nexclude: [{paddle: 3.1.0}]")
    found = triage(f"paddle 3.3.1\n{FAILS}", during("1"), paddle=">=3,<3.2")
    assert releases_run(stand_in) == ["3.1.1", "3.0.0"]
    for words in (
        "Your release, 3.3.1, was not run",
        "after 3.1.1 were not run",
        "older than 3.0.0",
    ):
        assert words in found.reply
    assert "paddle-matrix triage issue.md --paddle '>=3,<3.2'" in found.reply


def test_the_command_that_repeats_it_skips_what_it_skipped(triage):
    found = triage(f"paddle 3.3.1\n{FAILS}", during("1"), paddle="3.3.1", no_controls=True)
    assert "paddle-matrix triage issue.md --paddle 3.3.1 --no-controls\n" in found.reply


def test_a_bug_that_is_gone_from_no_release_that_can_tell_is_not_called_unfixed(triage):
    def behaviour(seen):
        return MESSAGE if seen.paddle < "3.2" else "Another kernel is not registered"

    found = triage(f"paddle 3.0.0\n{FAILS}", behaviour, paddle=">=3")
    assert "3.3.1 still fails at that line, with another message." in headline(found)


def test_a_fix_whose_result_changes_again_comes_with_a_warning(triage):
    later = {"3.3.0": Passes("7.5\n"), "3.3.1": Passes("2.0\n")}
    found = triage(
        f"paddle 3.2.2\n{FAILS}", lambda s: later.get(s.paddle, MESSAGE), paddle=">=3.2.2"
    )
    assert lead(found) == "Fixed in 3.3.0: please upgrade."
    assert "so 3.3.1 is the safer choice." in headline(found)


@pytest.mark.parametrize(
    ("said", "printed", "wanted"),
    [
        ("paddle 3.2.2 prints 0.125", ("0.125", "7.5", "7.5"), "The output changes in 3.3.0."),
        ("paddle 3.3.1 prints 0.125", ("7.5", "0.125", "0.125"), "The output changes in 3.3.0."),
        (
            "paddle 3.2.2 prints 0.125, and should print 2.0",
            ("0.125", "2.0", "7.5"),
            "Fixed in 3.3.0: please upgrade to that release.",
        ),
        (
            "paddle 3.2.2 prints 0.125, and should print 2.0",
            ("0.125", "7.5", "2.0"),
            "Fixed after 3.2.2 and by 3.3.1: please upgrade to 3.3.1.",
        ),
        (
            "By hand: 0.4076. I have half of that.",
            ("0.40760597", "0.20380298", "0.20380298"),
            "The output changes in 3.3.0.",
        ),
    ],
)
def test_only_a_release_that_was_seen_to_be_right_is_advised(triage, said, printed, wanted):
    texts = dict(zip(("3.2.2", "3.3.0", "3.3.1"), printed, strict=True))
    found = triage(CODE + said, lambda seen: Passes(f"{texts[seen.paddle]}\n"), paddle=">=3.2.2")
    assert lead(found) == wanted


def test_an_error_that_gives_way_to_garbage_is_not_fixed(triage):
    garbage = count(94811)

    def behaviour(seen):
        return MESSAGE if seen.paddle < "3.3" else Passes(f"{next(garbage)}\n")

    found = triage(f"paddle 3.2.2\n{FAILS}", behaviour, paddle=">=3.2.2")
    assert lead(found) == "Reproduced on 3.2.2."
    assert "other numbers in each run, which is no fix" in headline(found)


def test_a_bug_that_comes_and_goes_is_a_regression(triage, built):
    built.update(["2.4.2", "2.6.2", "3.0.0", "3.3.1"])
    behaviour = failing(lambda seen: seen.paddle != "2.6.2")
    found = triage(f"paddle 3.3.1\n{FAILS}", behaviour, disk=0, no_controls=True)
    assert lead(found) == "Regressed in 3.0.0; 2.6.2 is fine."


def test_without_a_version_older_releases_are_tried_before_it_is_not_reproduced(triage, built):
    found = triage(FAILS, during("2.3", "2.4.2"), disk=99 << 30)
    assert lead(found) == "Fixed in 2.5.0: please upgrade."


def test_older_releases_that_the_budget_leaves_out_leave_the_bug_unchecked(triage, built):
    built.update(["2.6.2", "3.3.1"])
    found = triage(FAILS, lambda _: True, disk=0)
    assert headline(found) == (
        "**Not checked.** It does not show on 2.6.2 and 3.3.1, and older releases were not tried. "
        "Could you say which version of Paddle you use?"
    )


def test_the_first_line_names_the_obstacle_that_was_met_and_not_their_gpu(triage):
    found = triage(f"paddle 3.3.1, CUDA 12\n{FAILS}", lambda _: KeyError("a"), paddle="3.3.1")
    assert headline(found).startswith("**Not checked.** On 3.3.1 and a CPU the code raises `Key")
    assert "Could you" not in headline(found)


@pytest.mark.parametrize("words", ["Python 3.10, numpy 2.2.6", "CUDA 12. On a CPU it is fine"])
def test_nothing_is_asked_that_the_report_answers(triage, words):
    found = triage(f"paddle 3.3.1, {words}\n{FAILS}", lambda _: True, paddle="3.3.1")
    assert (found.reproduction.answer != "reproduced", "Could you" in found.reply) == (True, False)


def test_each_script_that_the_table_rests_on_is_shown(triage):
    def behaviour(seen):
        return ("zeros" in seen.source) == (seen.paddle == "3.3.1") or MESSAGE

    text = f"{CODE.replace('ones', 'zeros')}\nAnd also:\n{FAILS}"
    reply = triage(text, behaviour, paddle=">=3.3").reply
    assert ("paddle.zeros" in reply, "paddle.ones" in reply) == (True, True)


def test_a_toolkit_that_plays_no_part_is_never_installed(triage, stand_in):
    text = FAILS.replace("import paddle", "import paddle, paddlenlp")
    found = triage(f"paddle 3.2.2, paddlenlp 2.8.1\n{text}", during("3", "3.2.2"), paddle=">=3.2.2")
    assert lead(found) == "Fixed in 3.3.0: please upgrade."
    assert "The code was run without importing `paddlenlp`" in found.reply
    assert not any("paddlenlp" in seen.versions for seen in stand_in.runs)


def test_their_python_is_dropped_from_the_search_once_it_makes_no_difference(triage, stand_in):
    found = triage(f"paddle 3.3.1, Python 3.12\n{FAILS}", during("3.3.0"))
    assert {s.paddle for s in stand_in.runs if s.versions["python"][:4] == "3.12"} == {"3.3.1"}
    assert "with Python 3.12 on 3.3.1" in found.reply


def numpy_in(first, last="9"):
    return failing(
        lambda s: version_key(first) <= version_key(s.versions["numpy"]) <= version_key(last)
    )


@pytest.mark.parametrize(
    ("words", "behaviour", "wanted"),
    [
        ("Python 3.12, numpy 2.4.6", numpy_in("2.4"), "**Needs NumPy below 2.4.**"),
        ("numpy 2.4.6", numpy_in("2.4.3"), "**Needs NumPy below 2.4.3.**"),
        ("numpy 1.21.6", numpy_in("1", "1.99"), "**Needs NumPy 2.0 or later.**"),
        ("after a reinstall", numpy_in("2.4"), "**Needs NumPy below 2.4.**"),
        (
            "Python 3.12, numpy 2.1.1",
            failing(lambda seen: seen.versions["python"].startswith("3.12")),
            "It shows only with Python 3.12.",
        ),
        (
            "`FLAGS_a=1 FLAGS_b=1 python a.py`",
            failing(lambda seen: "FLAGS_b" in seen.variables),
            "It shows only with `FLAGS_b=1`.",
        ),
        (
            "I ran `FLAGS_a=0 python a.py` and `FLAGS_a=1 python a.py`",
            failing(lambda seen: seen.variables.get("FLAGS_a") == "1"),
            "It shows only with `FLAGS_a=1`.",
        ),
    ],
)
def test_it_names_the_axis_that_decides(triage, words, behaviour, wanted):
    found = triage(f"paddle 3.3.1, {words}\n{FAILS}", behaviour, paddle="3.3")
    assert wanted in headline(found)
    assert found.results.findings[0].verdict == "environment"


def test_a_boundary_that_is_numpys_is_not_laid_on_paddle(triage):
    found = triage(f"paddle 3.0.0\n{FAILS}", numpy_in("2.2"), paddle="2.6.2,3.0.0")
    assert (lead(found), found.reproduction.after) == ("Needs NumPy below 2.2.", None)


def test_a_confounder_that_cannot_be_removed_is_named(triage):
    found = triage(f"paddle 3.0.0\n{FAILS}", during("3"), paddle="2.6.2,3.0.0", no_controls=True)
    assert "also differ in NumPy, which could not be ruled out" in found.reply


def test_no_old_release_is_downloaded_for_a_packages_fault(triage, built, stand_in):
    built.add("3.0.0")
    triage(f"paddle 3.2.0, Python 3.12, numpy 2.4.6\n{FAILS}", numpy_in("2.4"))
    assert releases_run(stand_in) == ["3.2.0", "3.3.1", "3.0.0"]


@pytest.mark.parametrize(("on_cpu", "searched_on"), [(True, "cpu"), (False, "gpu")])
def test_a_report_about_a_gpu_starts_on_one_if_there_is_one(triage, stand_in, on_cpu, searched_on):
    stand_in.cards = [Gpu(0, "GPU-v", "V100", "580.1", "7.0")]
    behaviour = failing(lambda seen: seen.paddle > "2.6.0" and (on_cpu or seen.gpu))
    text = f"paddle 2.6.2, CUDA 11.8, cuDNN 8.9.2\n{FAILS}"
    found = triage(text, behaviour, paddle=">=2.6,<3")
    assert stand_in.runs[0].versions["cudnn"].startswith("8.9")
    assert {cell.device for cell in found.cells if cell.paddle != "2.6.2"} == {searched_on}
    assert lead(found) == "Regressed in 2.6.1; 2.6.0 is fine."
    assert ("only on a GPU" in headline(found)) is not on_cpu


def test_a_bug_that_does_not_show_gets_no_sweep(triage, stand_in):
    found = triage(f"paddle 3.1.0\n{FAILS}", lambda _: True)
    assert releases_run(stand_in) == ["3.1.0", "3.3.1"]
    assert headline(found).startswith("**Not reproduced on 3.1.0 and 3.3.1.** Could you paste")


def test_a_missing_file_is_asked_for_after_one_environment(triage, stand_in):
    missing = FileNotFoundError("No such file or directory: '/home/me/best.pdparams'")
    found = triage(f"paddle 3.1.0\n{FAILS}", lambda _: missing)
    assert (lead(found), releases_run(stand_in)) == ("Please attach `best.pdparams`", ["3.1.0"])


@pytest.mark.parametrize("words", ["", "but only sometimes"])
def test_a_bug_that_is_left_to_chance_is_called_neither_regressed_nor_fixed(triage, words):
    def behaviour(seen):
        return failing(lambda _: (seen.seed + int(seen.paddle[2])) % 2)(seen)

    found = triage(f"paddle 3.1.1 {words}\n{FAILS}", behaviour, paddle=">=3")
    assert lead(found).endswith("but not in every run.")
    assert ("compare" in found.reply, bool(re.search(r"in \d+ of \d+ runs", found.reply))) == (
        False,
        True,
    )


def test_each_build_is_announced_first_and_the_disk_budget_leaves_an_interval(triage, built):
    built.update(["3.3.1", "2.6.2"])
    found = triage(f"paddle 3.3.1\n{FAILS}", during("3.2.1"), disk=1 << 30, no_controls=True)
    said = [note.partition(",")[0] for note in triage.notes.notes if "3.2.0" in note]
    assert said == ["3.2.0 CPU is not built yet", "Tried 3.2.0 CPU: it does not show."]
    assert lead(found) == "Regressed after 3.2.0 and by 3.3.1."
    assert (found.notes.stopped_by, len(found.cells)) == ("disk", 3)


def test_with_no_room_at_all_a_cell_says_so(triage, built):
    found = triage(f"paddle 3.3.1\n{FAILS}", during("3"), disk=0)
    assert (lead(found), api.exit_status(found.cells)) == ("Not checked.", 3)
    assert "Raise `--disk`" in found.cells[0].reason


def test_when_the_time_is_up_it_gives_what_it_has(triage, built, stand_in, monkeypatch):
    left = property(lambda _: 900 * ("3.0.0" not in releases_run(stand_in)))
    monkeypatch.setattr(Budget, "seconds_left", left)
    built.add("2.6.2")
    found = triage(f"paddle 3.3.1\n{FAILS}", during("3.0.0"))
    assert lead(found).startswith("Regressed ")
    assert (found.notes.stopped_by, "The time ran out" in found.reply.split("\n")[0]) == (
        "time",
        True,
    )


def test_a_machine_that_fails_is_not_asked_for_every_release(triage, stand_in):
    def behaviour(seen):
        if seen.paddle != "3.3.1":
            raise Unavailable("The engine is gone.")
        return MESSAGE

    found = triage(f"paddle 3.3.1\n{FAILS}", behaviour)
    assert (lead(found), len(releases_run(stand_in))) == ("Reproduced on 3.3.1.", 4)
