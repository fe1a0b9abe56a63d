import pytest

from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.printouts import NOTHING_PRINTED
from paddle_matrix.verdicts.assessment import assess
from paddle_matrix.verdicts.case import Setting
from paddle_matrix.vocabulary import ScriptName
from tests.support.records import cell, column

RELEASES = ["2.6.2", "3.0.0", "3.3.1"]


@pytest.fixture
def timed(tmp_path):
    """The assessment of releases that took these times in their rounds with each other."""

    def timed(*rounds, cudnn=None):
        cells = [
            cell(
                release,
                "pass",
                cudnn,
                printed=NOTHING_PRINTED.digest,
                script_seconds=times[0],
                timings={column(other, cudnn).id: times for other in RELEASES if other != release},
            )
            for release, times in zip(RELEASES, rounds, strict=False)
        ]
        return assess(ScriptName("bug"), cells, Setting(RELEASES, folder=ResultFolder(tmp_path)))

    return timed


@pytest.mark.parametrize(
    ("before", "after", "cudnn", "verdict"),
    [
        ([1] * 4, [3] * 4, None, "slower"),
        ([1] * 4, [2.9] * 4, None, "passes"),
        ([0.1] * 4, [0.9] * 4, None, "passes"),
        ([1, 1, 1, 2], [3] * 4, None, "passes"),
        ([1] * 4, [9] * 4, "7.6", "passes"),
        ([1] * 4, [10] * 4, "7.6", "slower"),
        ([3] * 4, [1] * 4, None, "passes"),
        ([1] * 3, [3] * 3, None, "inconclusive"),
    ],
)
def test_slower_needs_every_threshold(timed, before, after, cudnn, verdict):
    assert timed(before, after, cudnn=cudnn).finding.verdict == verdict
