"""Notices the error of a task in a pool, if the script never asks how a failed task has ended.

Python drops such an error without a word, so the script would seem to pass.
"""

from functools import wraps
from typing import Any, Callable, Optional

from .patching import when_imported

_MARKS = "_paddle_matrix_marks"  # on a task's future or result


class FailedTasks:
    def __init__(self) -> None:
        self._first: Optional[BaseException] = None
        self._is_any_seen = False
        when_imported("concurrent.futures._base", self._watch_futures)
        when_imported("multiprocessing.pool", self._watch_results)

    @property
    def unseen_error(self) -> Optional[BaseException]:
        return None if self._is_any_seen else self._first

    def _watch_futures(self, module: Any) -> None:
        def note(future: Any, exception: BaseException) -> None:
            self._note(future, exception)

        _before(module.Future, "set_exception", note)
        _before(module.Future, "result", self._ask)
        _before(module.Future, "exception", self._ask)

    def _watch_results(self, module: Any) -> None:
        def note(result: Any, _: int, ending: Any) -> None:
            if not (ending[0] or result._error_callback):
                self._note(result, ending[1])

        _before(module.ApplyResult, "_set", note)
        _before(module.MapResult, "_set", note)
        _before(module.ApplyResult, "get", self._ask)
        _before(module.ApplyResult, "successful", self._ask)

    def _note(self, task: Any, error: BaseException) -> None:
        self._first = self._first or error
        self._mark(task, "failed")

    def _ask(self, task: Any, *_: Any, **__: Any) -> None:
        self._mark(task, "asked")

    def _mark(self, task: Any, event: str) -> None:
        """The script may ask before the task fails, or afterwards."""
        events = vars(task).setdefault(_MARKS, set())
        events.add(event)
        self._is_any_seen = self._is_any_seen or len(events) == 2


def _before(owner: Any, name: str, hook: Callable[..., None]) -> None:
    real = getattr(owner, name)

    @wraps(real)
    def hooked(*args: Any, **kwargs: Any) -> Any:
        hook(*args, **kwargs)
        return real(*args, **kwargs)

    setattr(owner, name, hooked)
