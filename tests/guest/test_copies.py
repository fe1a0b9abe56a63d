import pytest

from paddle_matrix.guest.copies import Copies


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (b"start\nloss 1\nloss 2\nend\n", b"start\nend\n"),
        (b"loss 1\nloss 2\nloss 2\n", b"loss 2\n"),
        (b"loss 2\n", b"loss 2\n"),  # a file that only happens to have one of the lines
    ],
)
def test_only_a_whole_copy_is_removed(text, left):
    copies = Copies()
    for piece in (b"loss", b" 1\n", b"loss 2\n"):
        copies.add("a program", piece)
    assert copies.removed_from(text) == left
