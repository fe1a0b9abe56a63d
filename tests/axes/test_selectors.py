import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_matrix.axes.selectors import parse_selector


@pytest.mark.parametrize(
    ("text", "release", "covered"),
    [
        ("1.7", "1.7.0", True),
        ("1.7", "1.8.0", False),
        ("1.1", "1.10.0", False),
        ("v1.7.2", "1.7.2", True),
        ("1.8.5.post107", "1.8.5", True),
        ("<=1.7", "1.7.2", True),
        (">1.7", "1.7.2", False),
        (">=1.7,<2.3", "2.2.2", True),
        (">=1.7,<2.3", "2.3.0", False),
        (">= 1.7, != 1.8", "1.8.5", False),
        ("1.6.1,>=2", "1.6.1", True),
        ("all", "3.3.1+nightly", True),
        ("3.3.1", "3.3.1+nightly", False),
        ("nightly", "3.3.1+nightly", True),
    ],
)
def test_what_a_selector_covers(text, release, covered):
    assert parse_selector(text).covers(release) is covered


def test_commas_in_the_place_of_dots_are_no_list_of_series():
    with pytest.raises(ValueError, match=r"Did you mean `3\.3\.1`"):
        parse_selector("3,3,1")


@pytest.mark.parametrize("text", ["", " , ", "1..7", ">=", "~=1.7", "1.7-1.8", "1." * 5000])
def test_nonsense_is_refused_with_a_remedy(text):
    with pytest.raises(ValueError, match=r"Write|Use"):
        parse_selector(text)


@given(st.text() | st.text("0123456789.,<>=! v*postal"))
def test_any_text_is_read_or_refused(text):
    try:
        selector = parse_selector(text)
    except ValueError:
        return
    assert selector.covers("1.7.2") in (True, False)
