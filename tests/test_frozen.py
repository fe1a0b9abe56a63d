import pytest

from paddle_matrix.config.matrix import Limits


def test_a_record_is_revised_only_in_fields_that_it_has():
    assert Limits().revised(timeout=5) == Limits(timeout=5)
    with pytest.raises(TypeError, match="Limits has no field timout"):
        Limits().revised(timout=5)
