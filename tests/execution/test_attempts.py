import os
from types import SimpleNamespace

from paddle_matrix.execution import attempts
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.results.model import SelfCheck


def test_large_attempts_make_room_for_one_another_and_leave_small_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(attempts, "_MAX_LARGE_BYTES", 5 << 20)
    cache = attempts.AttemptCache(SimpleNamespace(attempts=tmp_path))
    for number, key in enumerate(["small", "old", "newer", "newest"]):
        log = bytes(1 if key == "small" else 2 << 20)
        cache.save(key, attempts.Attempt(Evidence(), log, None, SelfCheck(computed=True)))
        os.utime(tmp_path / f"{key}.zip", (number, number))
    assert {path.stem for path in tmp_path.iterdir()} == {"small", "newer", "newest"}
