"""How much time and disk a triage may use."""

import copy
import time
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Self

from paddle_matrix.progress import Advance, Monitor, Unit
from paddle_matrix.provision.disk.space import Space
from paddle_matrix.provision.layers.layer import Layer
from paddle_matrix.results.tool_answers import Shortfall

# No large build starts in the last part of the time, which is for confirming and reducing.
_LARGE_BUILD, _SHARE_TO_FINISH = 300 << 20, 1 / 3


@dataclass
class _Disk:
    left: int
    paid: dict[str, Layer] = field(default_factory=dict)  # top layers, built or not, by their keys


class Budget(Monitor):
    """A monitor that passes progress on, and stops all work when the time is up."""

    def __init__(self, monitor: Monitor, seconds: float, disk: int) -> None:
        super().__init__()
        self._monitor, self._deadline = monitor, time.monotonic() + seconds
        self._seconds, self._disk = seconds, _Disk(disk)
        self._lacked: Shortfall | None = None

    def share(self, monitor: Monitor) -> Self:
        """A budget for one of several reports. All draw on the same time and disk."""
        part = copy.copy(self)
        part._monitor = monitor
        return part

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

    def has_paid(self, layers: Iterable[Layer]) -> bool:
        return all(layer.key in self._disk.paid for layer in layers)

    def spend(self, layers: Sequence[Layer], space: Space, name: str) -> bool:
        """Take the cost of building an environment off the budget. False if it may not be built.

        What it has in common with one that is still being built costs nothing more.
        """
        if self.has_paid(layers):
            return True
        cost, paid = space.cost(layers), list(self._disk.paid.values())
        amount = cost.total and space.cost([*paid, *layers]).total - space.cost(paid).total
        is_late = amount > _LARGE_BUILD and self.seconds_left < self._seconds * _SHARE_TO_FINISH
        if amount <= self._disk.left and not is_late:
            self._disk.left -= max(amount, 0)  # a build may have ended between the two estimates
            self._disk.paid |= {layer.key: layer for layer in layers}
            return True
        lacked: Shortfall = "disk" if amount > self._disk.left else "time"
        if lacked != self._lacked:
            option = "--disk" if lacked == "disk" else "--budget"
            self.note(
                f"{name} takes {cost}. It is skipped to stay within {option}, and others may be "
                "skipped too."
            )
        self._lacked = lacked
        return False
