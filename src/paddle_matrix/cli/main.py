"""The `paddle-matrix` command: signals, errors, `--verbose` and exit statuses, for all commands."""

import gc
import io
import logging
import platform
import signal
import sys
import traceback
from typing import NoReturn

import click

from paddle_matrix._version import VERSION
from paddle_matrix.cli import bisect, compat, diff, reading, reduce, running, test, triage, upkeep
from paddle_matrix.cli.console import LiveMonitor, complain, echo, inert, make_monitor
from paddle_matrix.cli.help import CommandGroup
from paddle_matrix.errors import ExitStatus, Interrupted, PaddleMatrixError
from paddle_matrix.progress import Monitor

logger = logging.getLogger(__name__)

_LOG_FORMAT = "%(asctime)s.%(msecs)03d %(module)s: %(message)s"
_TOOLS = (bisect.bisect, compat.compat, diff.diff, reduce.reduce, test.test, *triage.COMMANDS)
_COMMANDS = (*running.COMMANDS, *_TOOLS, *reading.COMMANDS, *upkeep.COMMANDS)
# These watch the monitor and stop in good order. The others just end.
_STOPPABLE = ("run", "test", "compat", "triage", "bisect", "diff", "reduce", "build", "clean")


class _MonitorHandler(logging.Handler):
    """Prints through the monitor, which keeps progress bars whole and a CI log's commands out."""

    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self._monitor = monitor
        self.setFormatter(logging.Formatter(_LOG_FORMAT, "%H:%M:%S"))

    def emit(self, record: logging.LogRecord) -> None:
        self._monitor.note(self.format(record))


def _start_logging(context: click.Context, _option: click.Parameter, wanted: bool) -> None:
    package_logger = logging.getLogger("paddle_matrix")
    if wanted and not package_logger.handlers and context.obj:
        package_logger.addHandler(_MonitorHandler(context.obj))
        package_logger.setLevel(logging.DEBUG)
        python = sys.version.split()[0]
        logger.info("paddle-matrix %s on Python %s, %s", VERSION, python, platform.platform())


_verbose_option = click.option(
    "--verbose",
    "-v",
    is_flag=True,
    expose_value=False,
    is_eager=True,
    callback=_start_logging,
    help="Log each step and each call to Docker.",
)


@click.group(
    cls=CommandGroup,
    headings={
        "Find a bug": ("run", "bisect", "diff", "reduce", "test", "compat", "shell"),
        "Answer a bug report": ("triage", "post", "explain"),
        "Results": ("report", "schema"),
        "Set up and maintain": ("init", "doctor", "plan", "build", "lock", "clean", "completion"),
    },
    epilog="Exit status: 0 all is as expected, 1 an unexpected result, 2 bad input, 3 could not "
    "run, 130 or 143 interrupted.",
    commands=[_verbose_option(command) for command in _COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 80},
)
@click.version_option(VERSION, message="%(prog)s %(version)s")
@_verbose_option
def cli() -> None:
    """Run a PaddlePaddle script in many environments, and see where a bug lives.

    \b
    Examples:
      paddle-matrix run bug.py --paddle 2.6,3.3   # where does it fail?
      paddle-matrix bisect bug.py                 # since which release?
      paddle-matrix triage issue.md               # what do I answer this report?
      paddle-matrix test --paddle 2.6,3.3         # which tests break on upgrade?
      paddle-matrix compat model.pdmodel          # where does it still load?
      paddle-matrix diff bug.py --paddle 2.6,3.3  # which value goes wrong first?
      paddle-matrix reduce train.py --paddle 3.3  # which few lines fail alike?

    `paddle-matrix COMMAND --help` has more examples, and the options.
    """


def main() -> NoReturn:
    """Run the command line, and exit with its status."""
    gc.set_threshold(50_000)  # start-up is mostly imports, which leave no garbage
    monitor, received = make_monitor(), list[int]()

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        if len(received) == 1:
            monitor.stop()
            command = next((word for word in sys.argv[1:] if not word.startswith("-")), None)
            if command not in _STOPPABLE:
                raise Interrupted

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, interrupt)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _invoke(monitor)
    finally:
        if isinstance(monitor, LiveMonitor):
            monitor.close()
    gc.freeze()  # spares the exit a walk over all objects
    sys.exit(128 + received[0] if received else status)


def _invoke(monitor: Monitor) -> int:
    try:
        return int(cli.main(prog_name="paddle-matrix", obj=monitor, standalone_mode=False) or 0)
    except click.ClickException as error:
        text = io.StringIO()
        error.show(text)
        echo(inert(text.getvalue()).rstrip("\n"), err=True)
        return ExitStatus.BAD_INPUT
    except PaddleMatrixError as error:
        _log_causes(error)
        complain(str(error))
        return error.status
    except OSError as error:
        from paddle_matrix.storage import DISK_FULL, describe_os_error

        complain(describe_os_error(error))
        return ExitStatus.NOT_RUN if error.errno in DISK_FULL else ExitStatus.BAD_INPUT
    except Interrupted:
        return ExitStatus.NOT_RUN


def _log_causes(error: BaseException) -> None:
    """Log the class of each cause and where it was raised. Its text may hold a password."""
    while error.__cause__:
        error = error.__cause__
        frames = traceback.extract_tb(error.__traceback__)[-1:]
        where = "".join(f" at {frame.filename}:{frame.lineno}" for frame in frames)
        logger.debug("Caused by %s%s", type(error).__name__, where)
