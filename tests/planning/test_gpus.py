import pytest

from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.planning.gpus import Gpu, assign_model, objection, select_gpus, usable_gpus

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
        ("570.1", "12.0", "would compute wrong numbers"),
        ("440.1", "", "does not give the compute capability"),
    ],
)
def test_a_card_is_judged_against_the_build(driver, capability, words):
    reason = objection(Gpu(0, "GPU-a", "card", driver, capability), CUDA)
    assert words in reason if words else reason is None


# A card for each column of this table, and for each release the CUDA of its first build that fits.
CAPABILITIES = ["6.0", "6.1", "7.0", "7.5", "8.0", "8.6", "8.9", "9.0", "12.0"]


@pytest.mark.parametrize(
    ("release", "cudas"),
    [
        ("1.8.5", "10.0 10.0 10.0 10.0 -    -    -    -    -"),
        ("2.0.2", "10.2 10.2 10.2 10.2 11.0 11.0 11.0 -    -"),
        ("2.4.2", "10.2 10.2 10.2 10.2 11.2 11.2 11.2 -    -"),
        ("2.5.0", "-    -    11.2 11.2 11.2 11.2 11.2 12.0 -"),
        ("2.5.2", "-    -    11.8 11.8 11.8 11.8 11.8 12.0 -"),
        ("2.6.2", "-    11.8 11.8 11.8 11.8 11.8 11.8 12.0 -"),
        ("3.3.1", "11.8 11.8 12.6 12.6 12.6 12.6 12.6 12.6 12.9"),
    ],
)
def test_which_build_a_card_can_run(release, cudas):
    builds = shipped_catalog().gpu_builds(release)
    cards = [Gpu(0, "GPU-a", "card", "580.1", capability) for capability in CAPABILITIES]
    fitting = [[b.cuda.version for b in builds if not objection(card, b.cuda)] for card in cards]
    assert [next(iter(versions), "-") for versions in fitting] == cudas.split()


def test_a_script_keeps_its_model_of_card_where_a_build_can_use_fewer():
    cards = [Gpu(n, f"GPU-{n}", name, "535.1", "7.5") for n, name in enumerate("ABCD")]
    chosen = {f"script-{n}": assign_model(cards, f"script-{n}") for n in range(40)}
    assert set(chosen.values()) == set(cards)
    for script, card in chosen.items():
        assert card == cards[0] or assign_model(cards[1:], script) == card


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
    with pytest.raises(InputError, match="was not found"):
        select_gpus(CARDS, "7", None)
