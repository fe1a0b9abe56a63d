"""A container's standard streams over the engine's API, for this program or the user's terminal."""

import logging
import os
import select
import shutil
import signal
import socket
import struct
import sys
import termios
import threading
import tty
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from typing import Any

from docker.errors import NotFound
from docker.utils.socket import STDERR, frames_iter

from paddle_matrix.guest.frames import read_exactly
from paddle_matrix.provision.layers.engine import ENGINE_ERRORS, Engine

logger = logging.getLogger(__name__)

# Docker sends stdout and stderr down one connection, in frames that start with this header.
_FRAME_HEADER = struct.Struct(">BxxxI")  # which stream, and how many of its bytes follow
_KEPT_STDERR_BYTES = 4096
_SEND_SECONDS = 120
_REMOVE_SECONDS = 20


class Attachment:
    """The `ProcessStreams` of a container, which ends once its input closes or this run dies."""

    scratch = "/tmp"

    def __init__(self, engine: Engine, name: str, stream: Any) -> None:
        self.name = name
        self._engine = engine
        self._stream = stream  # the connection lives only as long as this does
        self._socket = getattr(stream, "_sock", stream)
        self._left_in_frame = 0
        self._stderr = b""
        self._closing = threading.Lock()
        self._closed = False

    def send(self, data: bytes) -> None:
        self._socket.settimeout(_SEND_SECONDS)
        self._socket.sendall(data)

    def receive(self, size: int, seconds: float) -> bytes:
        self._socket.settimeout(seconds)
        try:
            while not self._left_in_frame:
                header = read_exactly(self._socket.recv, _FRAME_HEADER.size)
                stream, length = _FRAME_HEADER.unpack(header)
                if stream == STDERR:
                    text = self._stderr + read_exactly(self._socket.recv, length)
                    self._stderr = text[-_KEPT_STDERR_BYTES:]
                else:
                    self._left_in_frame = length
        except EOFError:
            return b""
        data: bytes = self._socket.recv(min(size, self._left_in_frame))
        self._left_in_frame -= len(data)
        return data

    def close(self) -> str:
        with self._closing:
            if not self._closed:
                self._closed = True
                with suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)
                remove_container(self._engine, self.name)
                with suppress(OSError):
                    self._stream.close()
                    self._socket.close()
        return self._stderr.decode(errors="replace")


def remove_container(engine: Engine, name: str) -> None:
    """Remove a container, and wait until it or the engine is gone."""
    logger.debug("Removing %s", name)
    with suppress(*ENGINE_ERRORS), closing(engine.client()) as api:
        api.timeout = _REMOVE_SECONDS
        try:
            api.remove_container(name, force=True)
        except NotFound:
            return
        except ENGINE_ERRORS:  # the engine is already removing it
            api.wait(name, timeout=_REMOVE_SECONDS, condition="removed")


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
