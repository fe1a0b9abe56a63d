"""Connects the user's terminal to a shell in a container."""

import os
import select
import shutil
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from docker.utils.socket import STDERR, frames_iter

from paddle_matrix.provision.layers.engine import ENGINE_ERRORS


def relay_terminal(stream: Any, terminal: bool, resize: Callable[[int, int], None]) -> None:
    """Pass input and output between the user and a shell, until the shell ends."""
    connection = getattr(stream, "_sock", stream)
    connection.settimeout(None)
    output = frames_iter(stream, terminal)
    watched = [connection, sys.stdin]
    with _raw_terminal(resize) if terminal else nullcontext():
        while True:
            if connection in select.select(watched, [], [])[0]:
                if (frame := next(output, None)) is None:
                    return
                target = sys.stderr if frame[0] == STDERR else sys.stdout
                target.buffer.write(frame[1])
                target.buffer.flush()
            elif typed := os.read(sys.stdin.fileno(), 4096):
                connection.sendall(typed)
            else:
                watched.remove(sys.stdin)
                connection.shutdown(socket.SHUT_WR)


@contextmanager
def _raw_terminal(resize: Callable[[int, int], None]) -> Iterator[None]:
    import termios
    import tty

    def fit(*_: object) -> None:
        columns, rows = shutil.get_terminal_size()
        with suppress(*ENGINE_ERRORS):
            resize(rows, columns)

    saved = termios.tcgetattr(sys.stdin)
    handler = signal.signal(signal.SIGWINCH, fit)
    try:
        tty.setraw(sys.stdin)
        fit()
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, saved)
        signal.signal(signal.SIGWINCH, handler)
