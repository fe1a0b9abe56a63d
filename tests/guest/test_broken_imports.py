"""Where Paddle cannot be imported, the script fails as it does under plain Python."""

import pytest

SCRIPT = "import paddle.fluid\nprint('imported')"
# Files beside the script that take the place of what it imports.
BREAKAGES = {
    "numpy-lacks-a-module": {"numpy.py": "import absent"},
    "six-raises": {"six.py": "raise RuntimeError('broken')"},
    "numpy-crashes": {"numpy.py": "import os\nos.abort()"},
    "numpy-exits": {"numpy.py": "raise SystemExit(3)"},
    "numpy-random-raises": {
        "numpy/__init__.py": "import numpy.random",
        "numpy/random.py": "raise ValueError('numpy.dtype size changed')",
    },
    "paddle-fails-after-its-core": {
        "paddle/__init__.py": "import paddle.fluid.core\nimport absent",
        "paddle/fluid/__init__.py": "",
        "paddle/fluid/core.py": "",
    },
}


@pytest.mark.parametrize("name", BREAKAGES)
def test_the_exit_code_and_the_traceback_are_those_of_plain_python(run_script, run_plainly, name):
    ran = run_script(SCRIPT, files=BREAKAGES[name])
    assert ran.report["exit_code"] != 0
    assert ran.visible == run_plainly(SCRIPT, files=BREAKAGES[name]).visible


def test_the_evidence_holds_the_real_error_and_no_frame_of_the_guests(run_script):
    ran = run_script(SCRIPT, files=BREAKAGES["paddle-fails-after-its-core"])
    raised = ran.report["script"]["exception"]
    assert raised["message"] == "No module named 'absent'"
    assert [frame["file"] for frame in raised["frames"]] == ["script.py", "paddle/__init__.py"]


def test_paddle_is_adapted_when_a_second_import_succeeds(run_script):
    script = (
        "import sys\n"
        "sys.modules['paddle.reader'] = None\n"
        "try: import paddle\n"
        "except ImportError: del sys.modules['paddle.reader']\n"
        "import paddle.fluid\n"
        "assert type(paddle.fluid.CUDAPlace(0)).__name__ == 'CPUPlace'"
    )
    ran = run_script(script, warm=False)
    assert ran.report["exit_code"] == 0, ran.log


def test_plain_outputs_need_no_numpy(run_script):
    ran = run_script("OUTPUTS = {'one': 1.0}", files=BREAKAGES["numpy-lacks-a-module"])
    assert ran.texts("outputs") == {"one": "1.0\n"}
