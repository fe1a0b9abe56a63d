"""Encodes the messages between host, supervisor and script.

A message, or frame, is two lengths, a JSON object (the header) and a block of bytes (the payload).
"""

import io
import json
import struct
from typing import Any, Callable, Dict, Iterator, Tuple

MAX_HEADER = 1 << 20
MAX_PAYLOAD = 512 << 20
_LENGTHS = struct.Struct(">II")


class BrokenFrame(Exception):
    """A message is too large or cannot be decoded."""


def pack(header: Dict[str, Any], payload: bytes = b"") -> bytes:
    """Encode one message."""
    text = json.dumps(header).encode()
    return _LENGTHS.pack(len(text), len(payload)) + text + payload


def read_frame(read: Callable[[int], bytes]) -> Tuple[Dict[str, Any], bytes]:
    """Read one message, and give its header and payload.

    `read(n)` must give up to n bytes, and none at the end of the stream, which raises `EOFError`.
    """
    header_size, payload_size = _lengths(read_exactly(read, _LENGTHS.size))
    try:
        header = json.loads(read_exactly(read, header_size))
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict):
        raise BrokenFrame("a message cannot be read")
    return header, read_exactly(read, payload_size)


def take_frames(buffer: bytearray) -> Iterator[Tuple[Dict[str, Any], bytes]]:
    """Remove the complete messages from the start of `buffer`, and yield them."""
    while len(buffer) >= _LENGTHS.size:
        size = _LENGTHS.size + sum(_lengths(bytes(buffer[: _LENGTHS.size])))
        if len(buffer) < size:
            return
        frame = io.BytesIO(buffer[:size])
        del buffer[:size]
        yield read_frame(frame.read)


def _lengths(prefix: bytes) -> Tuple[int, int]:
    header_size, payload_size = _LENGTHS.unpack(prefix)
    if header_size > MAX_HEADER or payload_size > MAX_PAYLOAD:
        raise BrokenFrame("a message is too large")
    return header_size, payload_size


def read_exactly(read: Callable[[int], bytes], size: int) -> bytes:
    """Call `read` until it has given `size` bytes. Raises `EOFError` if the stream ends first."""
    data = bytearray()
    while len(data) < size:
        chunk = read(size - len(data))
        if not chunk:
            raise EOFError
        data += chunk
    return bytes(data)
