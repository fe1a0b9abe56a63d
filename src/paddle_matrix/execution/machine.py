"""Answers planning's questions about this machine's GPUs. The `Host` is made on first use."""

import logging
from collections.abc import Callable

from paddle_matrix.catalog.builds import Build
from paddle_matrix.config.matrix import Matrix
from paddle_matrix.config.options import Options
from paddle_matrix.errors import Unavailable
from paddle_matrix.execution.host import Host
from paddle_matrix.memo import remembered
from paddle_matrix.progress import Monitor

logger = logging.getLogger(__name__)


class ThisMachine:
    """The `Machine` that a command runs on, and its one `Host`."""

    def __init__(self, options: Options, matrix: Matrix, monitor: Monitor) -> None:
        # Raises `Unavailable` where there is no runtime.
        self.host: Callable[[], Host] = remembered(lambda: Host(options, matrix, monitor))

    def has_card_for(self, build: Build) -> bool:
        return _succeeds(lambda: self.host().cards_for(build))

    def can_use_gpu_with(self, build: Build) -> bool:
        return self.has_card_for(build) and _succeeds(lambda: self.host().check_toolkit())


def _succeeds(check: Callable[[], object]) -> bool:
    try:
        check()
    except Unavailable as problem:
        logger.debug("%s", problem)
        return False
    return True
