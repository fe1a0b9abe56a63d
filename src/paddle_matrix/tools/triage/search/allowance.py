"""How much time and disk a triage may use."""

import time
from contextlib import AbstractContextManager

from paddle_matrix.progress import Advance, Monitor, Unit
from paddle_matrix.provision.disk.space import Cost
from paddle_matrix.results.tool_answers import Shortfall

# No large build starts in the last part of the time, which is for confirming and reducing.
_LARGE_BUILD, _SHARE_TO_FINISH = 300 << 20, 1 / 3


class Budget(Monitor):
    """A monitor that passes progress on, and stops all work when the time is up."""

    def __init__(self, monitor: Monitor, seconds: float, disk: int) -> None:
        super().__init__()
        self._monitor, self._deadline, self._disk = monitor, time.monotonic() + seconds, disk
        self._seconds = seconds
        self._lacked: Shortfall | None = None

    def note(self, text: str) -> None:
        self._monitor.note(text)

    def detail(self, text: str) -> None:
        self._monitor.detail(text)

    def activity(  # type: ignore[override]
        self, label: str, total: int | None, unit: Unit
    ) -> AbstractContextManager[Advance]:
        return self._monitor.activity(label, total, unit)

    @property
    def stopped(self) -> bool:
        return super().stopped or self._monitor.stopped or self.seconds_left <= 0

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    @property
    def shortfall(self) -> Shortfall | None:
        """What has kept any work from being done."""
        if self.stopped:
            return "interrupt" if self._monitor.stopped else "time"
        return self._lacked

    def spend(self, cost: Cost, name: str) -> bool:
        """Take the cost of building an environment off the budget. False if it may not be built."""
        amount = cost.download + cost.store
        is_late = amount > _LARGE_BUILD and self.seconds_left < self._seconds * _SHARE_TO_FINISH
        if amount <= self._disk and not is_late:
            self._disk -= amount
            return True
        lacked: Shortfall = "disk" if amount > self._disk else "time"
        if lacked != self._lacked:
            option = "--disk" if lacked == "disk" else "--budget"
            self.note(
                f"{name} takes {cost}. It is skipped to stay within {option}, and others may be "
                "skipped too."
            )
        self._lacked = lacked
        return False
