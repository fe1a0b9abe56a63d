import pytest

from paddle_matrix.scripts.statements import SourceFile


@pytest.mark.parametrize(
    ("first", "reads_clock"),
    [
        ("time = np.arange(9); x = np.sin(time)", False),
        ("now = 3; x = now + 1", False),
        ("x = time.time()", True),
        ("now = datetime.now(); x = now", True),
        ("time = timer(); x = clock.time() - time", True),
        ("x = 0; x += time.time()", True),
        ("x: float = time.time()", True),
    ],
)
def test_a_variable_is_no_clock_for_its_name_alone(first, reads_clock):
    source = SourceFile(f"{first}\nprint(x)\n".encode())
    assert source.statement_at(2).reads_clock == reads_clock
