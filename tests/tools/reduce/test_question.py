"""What `reduce` refuses after its first run. The runtime is a stand-in."""

import pytest

from paddle_matrix import api
from paddle_matrix.errors import InputError, Unavailable


def lost_on(release):
    def behaviour(seen):
        if seen.paddle == release:
            raise Unavailable("The container is gone.")
        return False

    return behaviour


@pytest.mark.parametrize(
    ("behaviour", "control", "error", "words"),
    [
        (lambda seen: seen.seed == 1, None, InputError, "fails only sometimes on 3.3.1"),
        (lambda _: False, "3.2.0", InputError, "--control: The script does not pass on 3.2.0"),
        (lost_on("3.2.0"), "3.2.0", Unavailable, "--control: The script could not run on 3.2.0"),
        (lost_on("3.3.1"), "3.2.0", Unavailable, "^The script could not run on 3.3.1"),
    ],
)
def test_nothing_is_reduced_without_a_steady_failure_and_a_passing_control(
    product, stand_in, behaviour, control, error, words
):
    stand_in.behaviour, script = behaviour, product.write("bug.py", "import paddle")
    with pytest.raises(error, match=words):
        api.reduce(script, api.Options(paddle="3.3.1", repeat=2), control=control)
    assert not (product.folder / "reports/reduced").exists()
