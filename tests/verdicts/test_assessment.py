import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_matrix.logs.explanation import CUDNN_WARNING
from paddle_matrix.results.evidence import Failure, Hint
from paddle_matrix.results.model import EnvironmentInfo
from paddle_matrix.verdicts.assessment import assess, judge
from paddle_matrix.verdicts.case import Setting
from paddle_matrix.vocabulary import Outcome, ScriptName
from tests.support.records import cell, column

RELEASES = ["1.8.0", "1.9.0", "1.10.0", "2.0.0"]
OUTCOMES = {
    ".": "pass",
    "E": "error",
    "C": "crash",
    "T": "timeout",
    "i": "incompatible",
    "-": "not-run",
}


def cells_of(cpu="", old="", new=""):
    """One letter for each release: on the CPU, with cuDNN 7.3, and with cuDNN 7.6."""
    return [
        cell(release, OUTCOMES[letter], cudnn, runs=[OUTCOMES[letter]] * 2)
        for cudnn, letters in ((None, cpu), ("7.3", old), ("7.6", new))
        for release, letter in zip(RELEASES, letters, strict=False)
    ]


def finding_of(cells, **setting):
    return judge(ScriptName("bug"), cells, Setting(RELEASES, **setting))


@pytest.mark.parametrize(
    ("rows", "verdict", "sides"),
    [
        (["...-"], "passes", None),
        (["EC.."], "fixed", ("1.9.0", "1.10.0")),
        (["Ei-."], "fixed", ("1.8.0", "2.0.0")),
        (["i..T"], "regressed", ("1.10.0", "2.0.0")),
        ([".E.."], "mixed", None),
        (["ECi-"], "fails-everywhere", None),
        (["..ii"], "api-change", None),
        (["i-i-"], "inconclusive", None),
        (["----"], "inconclusive", None),
        (["E...", "E.E.", "E..."], "environment", None),
        (["....", "..EE", "..EE"], "device-specific", None),
        (["E...", "-", "...."], "device-specific", None),
        (["E-..", "EE..", "-"], "fixed", ("1.9.0", "1.10.0")),
        ([".-", "-E"], "inconclusive", None),  # release and device both differ
        (["-", ".-", "-E"], "inconclusive", None),  # release and cuDNN both differ
    ],
)
def test_verdicts(rows, verdict, sides):
    finding = finding_of(cells_of(*rows))
    assert finding.verdict == verdict
    assert (finding.before, finding.after) == (sides or (None, None))


@pytest.mark.parametrize(
    ("rows", "said"),
    [(["..", "--"], True), (["EE", "--"], True), (["..", "-."], False), ([".."], False)],
)
def test_a_verdict_says_when_its_gpu_cells_did_not_run(rows, said):
    assert ("nothing ran on a GPU" in finding_of(cells_of(*rows)).summary) == said


def test_a_boundary_is_exact_only_between_neighbours():
    assert finding_of(cells_of("EE..")).summary.startswith("Fixed in 1.10.0:")
    interval = finding_of(cells_of("E-.."))
    assert interval.summary.startswith("Fixed after 1.8.0 and by 1.10.0:")
    assert "1.9.0" in interval.notes[0]


def test_flaky_outranks_every_other_verdict():
    cells = [*cells_of("E", "E", "."), cell("2.0.0", "error", runs=["pass", "error"])]
    assert finding_of(cells).verdict == "flaky"


def test_what_weakens_a_boundary_is_said():
    kinds = {"1.8.0": "tiny", "1.9.0": "gpu"}
    known = {column(r): EnvironmentInfo(paddle=r, kind=kind) for r, kind in kinds.items()}
    notes = finding_of([cell("1.8.0", "error"), cell("1.9.0", "pass")], environments=known).notes
    assert "different kinds of build" in notes[0]
    assert "has not confirmed" in notes[1]


def test_paddles_warning_is_given_as_evidence_against_cudnn():
    hint = Hint(
        id=CUDNN_WARNING, title="", evidence="compiled with CUDNN 7.6", remedy="", source=""
    )
    finding = finding_of(
        [cell("1.8.0", "error", "7.3", hints=[hint]), cell("1.8.0", "pass", "7.6")]
    )
    assert finding.notes[0] == "Paddle itself warned: compiled with CUDNN 7.6"


def test_one_cudnn_alone_does_not_rule_cudnn_out():
    assert "not ruled out" in finding_of(cells_of(".", "E")).notes[0]


def test_cudnn_is_not_blamed_across_different_cards():
    cells = [cell("1.8.0", "error", "7.3", gpu="K80"), cell("1.8.0", "pass", "7.6", gpu="V100")]
    assert finding_of(cells).verdict == "inconclusive"


def test_a_missing_package_is_never_a_fix_in_paddle():
    missing = cell("1.8.0", "error", failure=Failure(foreign="it imports cv2"))
    mixed = finding_of([missing, cell("1.9.0", "pass")])
    assert (mixed.verdict, "imports cv2" in mixed.summary) == ("inconclusive", True)
    assert finding_of([missing]).summary == "Paddle is not at fault: on 1.8.0 (CPU) it imports cv2."


@pytest.mark.parametrize("always_compare", [False, True])
@pytest.mark.parametrize(("others", "in_summary"), [("-..", True), ("-E.", False), ("-", True)])
def test_a_cause_outside_paddle_is_said_once(others, in_summary, always_compare):
    missing = cell("1.8.0", "error", failure=Failure(foreign="it imports cv2"))
    cells = [missing, *cells_of(others)[1:]]
    found = assess(ScriptName("bug"), cells, Setting(RELEASES), always_compare=always_compare)
    texts = (found.finding.summary, " ".join(found.finding.notes))
    assert ["imports cv2" in text for text in texts] == [in_summary, not in_summary]


def test_a_stale_cell_makes_no_boundary():
    assert (
        finding_of([cell("1.8.0", "error", stale=True), cell("1.9.0", "pass")]).verdict == "passes"
    )


matrices = st.tuples(*[st.text("".join(OUTCOMES), max_size=4)] * 3).map(
    lambda rows: cells_of(*rows)
)


@given(matrices, st.randoms(use_true_random=False))
def test_order_and_unrun_cells_change_nothing(cells, random):
    others = [cell for cell in cells if cell.outcome is not Outcome.NOT_RUN]
    random.shuffle(others)
    whole = finding_of(cells)
    summary = whole.summary.replace("; nothing ran on a GPU", "")
    assert finding_of(others) == whole.model_copy(update={"summary": summary})


@given(matrices)
def test_a_boundary_divides_the_failures_from_the_passes(cells):
    finding = finding_of(cells)
    if finding.verdict in ("fixed", "regressed"):
        early = finding.verdict == "fixed"
        for told in (c for c in cells if c.outcome.is_conclusive):
            position = RELEASES.index(told.paddle)
            assert position > RELEASES.index(finding.before) or told.outcome.fails == early
            assert position < RELEASES.index(finding.after) or told.outcome.fails != early


@given(matrices)
def test_a_uniform_verdict_needs_uniform_cells(cells):
    states = {cell.outcome.fails for cell in cells if cell.outcome.is_conclusive}
    verdict = finding_of(cells).verdict
    assert (verdict == "fails-everywhere") == (states == {True})
    assert (verdict in ("passes", "api-change")) == (states == {False})


@pytest.mark.parametrize(
    ("outcome", "failing", "passing", "option"),
    [
        ("timeout", {"timeout": 1}, {"timeout": 60, "seconds": 2}, "--timeout"),
        ("timeout", {"timeout": 1}, {"timeout": 60, "seconds": 0.5}, None),
        ("timeout", {"timeout": 1}, {"timeout": 1, "seconds": 2}, None),  # with Paddle's import
        ("out-of-memory", {"memory": 1}, {"memory": 2}, "--memory"),
        ("error", {"memory": 1}, {"memory": 2}, "--memory"),  # which also limits /dev/shm
        ("error", {"memory": 2, "timeout": 1}, {"memory": 1, "timeout": 9, "seconds": 2}, None),
        ("error", {"no_adapt": ["cpu-place"]}, {}, "--no-adapt"),
    ],
)
def test_a_setting_is_not_taken_for_a_fix(outcome, failing, passing, option):
    finding = finding_of([cell("1.8.0", outcome, **failing), cell("1.9.0", "pass", **passing)])
    assert finding.verdict == ("inconclusive" if option else "fixed")
    assert (option or "Fixed") in finding.summary
