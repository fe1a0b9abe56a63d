"""Where fenced blocks start and end, in Markdown that breaks the rules."""

import pytest

from paddle_matrix.inputs.bugs.reading.extraction.regions import find_fences


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        ("", []),
        ("<details>\n```Python\nx\n```\n</details>", [(1, 4, "python", True)]),
        ("1. Run\n      ```\nx\n```", [(1, 4, "", True)]),
        ("Run this: ```py\nf(x)```\nThanks", [(0, 2, "py", True)]),
        ("```\nx\n\n", [(0, 4, "", False)]),
        ("```", [(0, 1, "", False)]),
        ("```sh\nls\n```python\nx\n```", [(0, 2, "sh", False), (2, 5, "python", True)]),
        ("````\n```\n~~~~\n`````", [(0, 4, "", True)]),
        ("f(x)```\n```\nx\n```", [(1, 4, "", True)]),
        ("``` x ```\n    ~~~", []),
    ],
)
def test_fences_are_found(report, expected):
    fences = find_fences(report.split("\n"))
    assert [(f.start, f.end, f.language, f.is_closed) for f in fences] == expected
