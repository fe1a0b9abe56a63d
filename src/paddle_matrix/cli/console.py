"""All that is printed: data on standard output, progress on standard error, and text as text."""

import json
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

import click

from paddle_matrix.progress import Advance, Monitor, Unit
from paddle_matrix.text import one_line, printable, size

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

# A CI runner obeys lines such as `::error::` and `##[group]`, whoever printed them.
_WORKFLOW_COMMAND = re.compile(r"^([^\S\n]*:)(?=:)|(#)(?=#(?:vso)?\[|#teamcity\[)", re.MULTILINE)
WIDTH = 80  # in columns, of which a Chinese character takes two
_HANGING_INDENT = 2
_LONGEST_PARAGRAPH = 1200
_WORTH_A_LINE = 20 << 20
_PLAIN_INTERVAL = 30


def inert(text: str) -> str:
    """`text` with nothing in it that a terminal or a CI runner would obey."""
    return _WORKFLOW_COMMAND.sub(r"\1\2 ", printable(text))


def paint(text: str, colour: str | None) -> str:
    """`text` made safe to print, in a colour. Click drops that where there is no terminal."""
    plain = inert(text)
    return plain if os.environ.get("NO_COLOR") or not colour else click.style(plain, fg=colour)


def paragraph(text: str, indent: int = 0, colour: str | None = None) -> list[str]:
    """Lines that are safe to print. Those after the first are indented further."""
    from rich.text import Text

    room = WIDTH - indent - _HANGING_INDENT
    lines = Text(one_line(text, _LONGEST_PARAGRAPH)).wrap(_ruler(), room)
    indents = [indent, *[indent + _HANGING_INDENT] * (len(lines) - 1)]
    return [
        paint(" " * spaces + line.plain.rstrip(), colour)
        for spaces, line in zip(indents, lines, strict=True)
    ]


def verbatim(line: str, indent: int = 0) -> list[str]:
    """A line whose spacing matters, such as one of a table. It is wrapped only if it must be."""
    from rich.cells import cell_len

    fits = indent + cell_len(line) <= WIDTH
    return [paint(" " * indent + line, None)] if fits else paragraph(line, indent)


@cache
def _ruler() -> "Console":
    """A console that only measures. Nothing is printed through it."""
    from rich.console import Console

    return Console(width=WIDTH)


def echo(text: str, err: bool = False) -> None:
    """Print a line that is safe already. That nobody reads it any more does not end the command.

    Nor does any other trouble with standard error, which carries only progress.
    """
    try:
        click.echo(text, err=err)
    except OSError as error:
        if not (err or isinstance(error, BrokenPipeError)):
            raise
        # What is left in the stream's buffer would fail again when Python exits.
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), (sys.stderr if err else sys.stdout).fileno())


def say(text: str = "", colour: str | None = None) -> None:
    echo(paint(text, colour))


def say_wrapped(text: str, indent: int = 0, colour: str | None = None) -> None:
    echo("\n".join(paragraph(text, indent, colour)))


def say_json(value: object) -> None:
    echo(json.dumps(value, indent=1).replace("##", "#\\u0023"))


def complain(text: str) -> None:
    echo(paint(f"Error: {text}", "red"), err=True)


class PlainMonitor(Monitor):
    """One line for each event, as suits a log."""

    def note(self, text: str) -> None:
        echo(inert(text), err=True)

    def detail(self, text: str) -> None:
        self.note(text)

    @contextmanager
    def activity(self, label: str, total: int | None, unit: Unit) -> Iterator[Advance]:
        if unit == "bytes" and (total is None or total > _WORTH_A_LINE):
            self.note(f"{label} ({size(total)})" if total else label)
        done, spoke = 0, time.monotonic()

        def advance(amount: int) -> None:
            nonlocal done, spoke
            done += amount
            if time.monotonic() - spoke > _PLAIN_INTERVAL:
                spoke = time.monotonic()
                self.note(f"{label}: {_amount(done, total, unit)}")

        yield advance


class LiveMonitor(Monitor):
    """Progress bars, which exist only while there is work to show."""

    def __init__(self) -> None:
        super().__init__()
        self._bars: Progress | None = None
        self._lock = threading.RLock()

    def note(self, text: str) -> None:
        with self._lock:
            if self._bars:
                self._bars.console.out(inert(text), highlight=False)
            else:
                echo(inert(text), err=True)

    @contextmanager
    def activity(self, label: str, total: int | None, unit: Unit) -> Iterator[Advance]:
        with self._lock:
            self.pause()
            bars = self._bars = self._bars or _start_bars()
            task = bars.add_task(inert(label)[:60], total=total, amount="")
        done = 0

        def advance(amount: int) -> None:
            nonlocal done
            done += amount
            bars.update(task, completed=done, amount=_amount(done, total, unit))

        try:
            yield advance
        finally:
            with self._lock:
                bars.remove_task(task)
                if not bars.tasks:
                    self.close()

    def close(self) -> None:
        with self._lock:
            if self._bars:
                self._bars.stop()
                self._bars = None


def make_monitor() -> Monitor:
    is_terminal = sys.stderr is not None and sys.stderr.isatty()  # None if it was closed
    live = is_terminal and not os.environ.get("CI") and os.environ.get("TERM") != "dumb"
    return LiveMonitor() if live else PlainMonitor()


def _start_bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[amount]}", markup=False),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bars.start()
    return bars


def _amount(done: int, total: int | None, unit: Unit) -> str:
    numbers = [size(n) if unit == "bytes" else str(n) for n in (done, total) if n is not None]
    return " of ".join(numbers)
