import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from paddle_matrix import storage
from paddle_matrix.errors import Interrupted
from paddle_matrix.progress import Monitor
from paddle_matrix.storage import exclusive


class Waiter(Monitor):
    def __init__(self):
        super().__init__()
        self.notes, self.waiting = [], threading.Event()

    def note(self, text):
        self.notes.append(text)
        self.waiting.set()

    def take(self, path):
        with exclusive(path, self, "GPU 0"):
            return "taken"


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "_QUIET_WAIT_SECONDS", 0.01)
    return tmp_path / "locks" / "gpu.lock"


def test_a_free_lock_is_taken_without_a_word(path):
    waiter = Waiter()
    assert (waiter.take(path), waiter.notes) == ("taken", [])


def test_a_long_wait_is_announced_once_and_ends_with_the_lock(path):
    waiter = Waiter()
    with ThreadPoolExecutor() as pool, exclusive(path, Monitor(), "it"):
        taken = pool.submit(waiter.take, path)
        assert waiter.waiting.wait(60)
        assert not taken.done()
    assert (taken.result(), waiter.notes) == ("taken", ["Waiting for GPU 0, which is in use."])


def test_ctrl_c_ends_the_wait(path):
    waiter = Waiter()
    with ThreadPoolExecutor() as pool, exclusive(path, Monitor(), "it"):
        taken = pool.submit(waiter.take, path)
        assert waiter.waiting.wait(60)
        waiter.stop()
        assert isinstance(taken.exception(60), Interrupted)


def test_only_old_drafts_are_removed(tmp_path):
    old, new = (tmp_path / f".{name}.paddle-matrix-draft" for name in ("old", "new"))
    users = tmp_path / ".draft"
    for file in (old, new, users):
        file.touch()
    for file in (old, users):
        os.utime(file, (0, 0))
    storage.remove_drafts(tmp_path)
    assert set(tmp_path.iterdir()) == {new, users}
