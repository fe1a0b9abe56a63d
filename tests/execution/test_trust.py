"""With no engine, no command installs or runs anything, unless it is told to."""

import pytest

from paddle_matrix.cli.main import cli
from tests.support.product import NO_ENGINE, TINY

# Each command, with the arguments that bring it nearest to the report. matrix.yaml names it too.
USES = {
    "run": [
        ("issue.md", *TINY),
        TINY,
        ("reports/extracted/issue/repro.py", *TINY),
        ("theirs/test_it.py", *TINY),
        ("theirs/test_it.py", *TINY, "--runtime", "auto"),
        ("issue.md", *TINY, "--repeat", "2", "--isolate"),
    ],
    "bisect": [("issue.md", "--paddle", "1.6.1,1.7.2")],
    "diff": [("issue.md", "--paddle", "1.6.1,1.7.2")],
    "reduce": [("issue.md", *TINY)],
    "triage": [("issue.md", "--paddle", "1.6.1")],
    "test": [("theirs", *TINY)],
    "compat": [("--save", "theirs/test_it.py", *TINY), ("issue.md", "--load", "theirs/test_it.py")],
    "post": [("reports",)],
    "build": [("issue.md", *TINY, "--strict"), (*TINY, "--strict")],
    "shell": [("issue.md", *TINY)],
    "plan": [("issue.md",)],
    "doctor": [TINY],
    "explain": [("issue.md",)],
    "report": [()],
    "lock": [()],
    "init": [()],
    "clean": [()],
    "schema": [("results",)],
    "completion": [("bash",)],
}
REFUSING = ("run", "bisect", "diff", "reduce", "triage", "test", "compat", "build", "shell")


def test_every_command_is_tried():
    assert set(USES) == set(cli.commands)


@pytest.fixture
def product(product, server, x86_64, tmp_path):
    """A folder in which a report has been extracted, with an index that records its requests."""
    header = '# /// script\n# dependencies = ["from-the-report"]\n# ///'
    product.write("issue.md", f"```python\n{header}\nopen('{tmp_path}/ran', 'w')\n```\n")
    product.write("theirs/test_it.py", f"open('{tmp_path}/ran', 'w')")
    product.write("matrix.yaml", "scenarios: issue.md")
    product.variables = NO_ENGINE | {
        "UV_DEFAULT_INDEX": server.url,
        "CONDA_CHANNEL_ALIAS": server.url,
        "PADDLE_MATRIX_CACHE": str(tmp_path / "cache"),
    }
    product("run", *TINY, status=3)
    return product


@pytest.mark.parametrize("command", USES)
def test_nothing_leaves_docker(product, server, tmp_path, command):
    for arguments in USES[command]:
        process = product.start(command, *arguments)
        printed = " ".join("".join(process.communicate()).split())
        assert "Usage:" not in printed
        if command in REFUSING:
            assert (process.returncode, "`--runtime local`" in printed) == (3, True), printed
    assert not any("from-the-report" in path for path, _ in server.requests)
    assert not (tmp_path / "ran").exists()


def test_a_folder_of_results_is_not_searched_for_scripts(product):
    assert "1 run in all, of 1 script" in product("plan", ".", *TINY).out
