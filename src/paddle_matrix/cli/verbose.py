"""`--verbose`: the package's log, on standard error."""

import logging
import platform
import sys
from typing import TYPE_CHECKING

import click

from paddle_matrix._version import VERSION

if TYPE_CHECKING:
    from paddle_matrix.progress import Monitor

_FORMAT = "%(asctime)s.%(msecs)03d %(module)s: %(message)s"


class _MonitorHandler(logging.Handler):
    """Prints through the monitor, which keeps progress bars whole and a CI log's commands out."""

    def __init__(self, monitor: "Monitor") -> None:
        super().__init__()
        self._monitor = monitor
        self.setFormatter(logging.Formatter(_FORMAT, "%H:%M:%S"))

    def emit(self, record: logging.LogRecord) -> None:
        self._monitor.note(self.format(record))


def _start_logging(context: click.Context, _option: click.Parameter, wanted: bool) -> None:
    logger = logging.getLogger("paddle_matrix")
    if wanted and not logger.handlers and context.obj:
        logger.addHandler(_MonitorHandler(context.obj))
        logger.setLevel(logging.DEBUG)
        python = sys.version.split()[0]
        logger.info("paddle-matrix %s on Python %s, %s", VERSION, python, platform.platform())


verbose_option = click.option(
    "--verbose",
    "-v",
    is_flag=True,
    expose_value=False,
    is_eager=True,
    callback=_start_logging,
    help="Log each step and each call to Docker.",
)
