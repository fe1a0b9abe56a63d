import pytest

from paddle_matrix.inputs.bugs.reading.thread import read_thread


@pytest.mark.parametrize(
    "top",
    [
        "# import paddle fails\n\nann · description",
        "import paddle fails #7\nann opened this issue on Jan 2",
        "title:\timport paddle fails\nstate:\tOPEN\nauthor:\tann",
    ],
)
def test_a_title_that_reads_as_code_does_not_end_the_opening_post(top):
    thread = read_thread(f"{top}\nher words\n\nbob commented on Jan 3\nhis words")
    assert ("her words" in thread.opening, "his words" in thread.opening) == (True, False)


def test_a_comment_is_dropped_unless_it_is_code():
    code = '```python\nprint("<!-- kept -->")\n```'
    assert read_thread(f"<!--\n```\nexample()\n```\n-->\n{code}").whole.strip() == code
