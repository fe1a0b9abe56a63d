"""Monitors that keep the progress of many reports readable."""

import logging
from contextlib import AbstractContextManager

from paddle_matrix.progress import Advance, Monitor, Unit

logger = logging.getLogger(__name__)


class Quiet(Monitor):
    """For one report: its steps show only under `--verbose`. It stops with the whole command."""

    def __init__(self, whole: Monitor, name: str) -> None:
        super().__init__()
        self._whole, self._name = whole, name

    def note(self, text: str) -> None:
        logger.info("%s: %s", self._name, text)

    @property
    def stopped(self) -> bool:
        return self._whole.stopped


class Unrepeated(Quiet):
    """Says once what each report's request would say again."""

    def __init__(self, whole: Monitor) -> None:
        super().__init__(whole, "")
        self._said: set[str] = set()

    def note(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._whole.note(text)

    def activity(  # type: ignore[override]
        self, label: str, total: int | None, unit: Unit
    ) -> AbstractContextManager[Advance]:
        return self._whole.activity(label, total, unit)
