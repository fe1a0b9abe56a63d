"""What the `seed` adaptation gives a script, and whether the script has relied on it."""

import pytest

OPENING = "import paddle\nimport random\nimport numpy as np\n"


@pytest.mark.parametrize(
    ("text", "draws_unseeded"),
    [
        ("pass", False),
        ("paddle.rand()", True),
        ("paddle.seed(5)\npaddle.rand()", False),
        ("random.random()", True),
        ("random.seed(5)\nrandom.random()", False),
        ("random.seed()\nrandom.random()", True),
        ("np.random.rand()", True),
        ("np.random.seed(5)\nnp.random.rand()", False),
        ("np.random.default_rng().random()", True),
        ("np.random.default_rng(5).random()", False),
    ],
)
def test_whether_another_seed_would_have_given_other_numbers(evidence_of, text, draws_unseeded):
    script = evidence_of(text, opening=OPENING, adapt=("seed",), seed=1).script
    assert (script.ending, script.draws_unseeded) == ("finished", draws_unseeded)


def drawn(evidence_of, expression, **job):
    text = f"raise SystemExit(str({expression}))"
    return evidence_of(text, opening=OPENING, adapt=("seed",), **job).script.exit_message


@pytest.mark.parametrize(
    "expression",
    [
        "paddle.rand().numpy()",
        "random.seed() or random.random()",
        "np.random.default_rng().random()",
    ],
)
def test_numbers_follow_the_runs_seed(evidence_of, expression):
    first, again, other = (drawn(evidence_of, expression, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_the_offset_moves_the_scripts_own_seed_too(evidence_of):
    moved = drawn(evidence_of, "paddle.seed(5) or paddle.rand().numpy()", seed_offset=2)
    assert moved == drawn(evidence_of, "paddle.seed(7) or paddle.rand().numpy()")
