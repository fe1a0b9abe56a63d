import pytest

from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.planning.gpus import Gpu, objection, select_gpus, usable_gpus

CUDA = shipped_catalog().cuda["10.0"]
CARDS = [Gpu(n, f"GPU-{letter * 4}", "T4", "535.1", "7.5") for n, letter in enumerate("abc")]


@pytest.mark.parametrize(
    ("driver", "capability", "words"),
    [
        ("410.48", "7.0", None),
        ("470.1", "3.7", None),  # a K80 runs the code for 3.5
        ("410.104", "6.1", None),
        ("396.37", "6.1", "too old for CUDA 10.0"),
        ("550.54", "8.0", "Kepler to Turing"),
        ("570.1", "12.0", "Kepler to Turing"),
        ("440.1", "", "does not give the compute capability"),
    ],
)
def test_a_card_is_judged_against_the_build(driver, capability, words):
    reason = objection(Gpu(0, "GPU-a", "card", driver, capability), CUDA)
    assert words in reason if words else reason is None


def test_a_usable_card_is_found_among_others():
    assert usable_gpus([Gpu(9, "GPU-z", "A100", "535.1", "8.0"), CARDS[0]], CUDA) == CARDS[:1]


@pytest.mark.parametrize(
    ("chosen", "visible", "indexes"),
    [
        (None, None, [0, 1, 2]),
        ("2,GPU-aa", None, [0, 2]),
        ("nvidia.com/gpu=1", None, [1]),
        (None, "2,GPU-bbbb", [2, 1]),
        (None, "0,-1,1", [0]),
        ("0,1", "1,2", [1]),
    ],
)
def test_selection(chosen, visible, indexes):
    assert [card.index for card in select_gpus(CARDS, chosen, visible)] == indexes


def test_a_selection_that_leaves_nothing():
    with pytest.raises(Unavailable, match="CUDA_VISIBLE_DEVICES hides"):
        select_gpus(CARDS, None, "")
    with pytest.raises(InputError, match="not there"):
        select_gpus(CARDS, "7", None)
