import pytest

from paddle_matrix.errors import Interrupted, describe_fault


def test_an_interruption_is_not_contained_as_a_fault():
    with pytest.raises(Interrupted):
        describe_fault(Interrupted())
