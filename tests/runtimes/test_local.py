import subprocess
import tempfile

from paddle_matrix.progress import Monitor
from paddle_matrix.runtimes.base import owner_mark
from paddle_matrix.runtimes.local import LocalRuntime
from paddle_matrix.storage import Cache


def test_only_what_a_dead_run_of_this_machine_left_is_cleared(x86_64, tmp_path, monkeypatch):
    with subprocess.Popen(["true"]) as ended:
        pass
    machine = owner_mark().partition(".")[0]
    dead = f"{machine}.{ended.pid}"
    others = {owner_mark(), f"elsewhere.{ended.pid}", f"{machine}.{10**30}", "notes"}
    for mark in (dead, *others):
        (tmp_path / f"paddle-matrix-{mark}-random").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    LocalRuntime(Cache(tmp_path / "cache"), Monitor()).clear_leftovers()
    assert {folder.name.split("-")[2] for folder in tmp_path.iterdir()} == others
