import pytest

from paddle_matrix.report.differences import side_by_side
from paddle_matrix.results.finding import Difference


@pytest.mark.parametrize(
    "texts", [("False", "True"), ("1.50", "007"), ("1e3", "nan"), ("None", "0")]
)
def test_each_side_is_shown_as_it_was_printed(texts):
    before, after = texts
    difference = Difference(before="a", after="b", before_text=before, after_text=after, change="")
    row = list(side_by_side([difference]))[3]
    assert [text.strip() for text in row.split("|")] == [before, after]
