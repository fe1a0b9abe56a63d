"""What is recorded of a script's own time and memory. No figure here depends on the machine."""

import pytest

# A library whose import is slow and large. The script's own folder is no place for a library.
LIBRARY = {"lib/heavy.py": "import time\nheld = b'x' * (300 << 20)\ntime.sleep(1)"}


@pytest.mark.parametrize("warm", [True, False])
def test_imports_are_left_out(run_script, warm):
    text = "import paddle.fluid, sys, time\nsys.path.append('lib')\nimport heavy\ntime.sleep(0.2)"
    report = run_script(text, files=LIBRARY, warm=warm).report
    assert 0.1 < report["script"]["seconds"] < report["seconds"] - 1
    assert report["script"]["peak_memory"] < 100 << 20


def test_the_users_own_modules_and_memory_that_was_freed_count(run_script):
    work = "import time\nlen(b'x' * (300 << 20))\ntime.sleep(0.2)"
    script = run_script("import work", files={"work.py": work}).report["script"]
    assert script["seconds"] > 0.1
    assert 290 << 20 < script["peak_memory"] < 400 << 20
