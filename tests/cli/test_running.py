import pytest
from click.testing import CliRunner

from paddle_matrix.cli.main import cli
from paddle_matrix.commands import build
from paddle_matrix.errors import ExitStatus, Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.results.model import SelfCheck


@pytest.mark.parametrize(
    ("options", "status"), [([], ExitStatus.OK), (["--strict"], ExitStatus.NOT_RUN)]
)
def test_build_names_each_problem_once(monkeypatch, options, status):
    broken = SelfCheck(computed=False, problem="It cannot be imported.")
    builds = [
        build.Built("a", "image-a", seen=broken),
        build.Built("b", "image-b", problem=Unavailable("It lacks cuDNN.")),
        build.Built("c", "image-c", seen=broken),
    ]
    monkeypatch.setattr(build, "build", lambda *_: builds)
    finished = CliRunner().invoke(cli, ["build", *options], obj=Monitor(), standalone_mode=False)
    table, *problems = finished.output.strip().split("\n\n")
    assert finished.return_value is status
    assert "fails its check: image-b" in table
    assert problems == [
        "a and c: Paddle does not work here: It cannot be imported.",
        "b: It lacks cuDNN.",
    ]
