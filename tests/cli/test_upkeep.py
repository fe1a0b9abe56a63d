from pathlib import Path

from click.testing import CliRunner

from paddle_matrix.cli.main import cli
from paddle_matrix.commands import lock
from paddle_matrix.errors import ExitStatus, Unavailable


def test_a_wheel_that_cannot_be_locked_fails_the_command_after_the_others(monkeypatch):
    results = [Unavailable("It is gone."), (Path("locks/other.toml"), True)]
    monkeypatch.setattr(lock, "lock_hosted", lambda *_: results)
    finished = CliRunner().invoke(cli, ["lock", "--hosted"], standalone_mode=False)
    assert finished.return_value is ExitStatus.NOT_RUN
    assert finished.output == "failed    It is gone.\nwrote     locks/other.toml\n"
