"""Collects all that a run produces, as text and arrays that the host reads as a `Printout`."""

import hashlib
import json
from typing import Any, Callable, Container, Dict, List, NamedTuple, Tuple

MAX_TEXT_BYTES = 64 << 20
MAX_ARRAY_BYTES = 64 << 20  # that are sent whole by the script's process, and again of its files
_SHARE_OF_EACH = 16 << 10  # bytes that an origin may write after others have filled the room
_MAX_ORIGINS = 100_000


class Origin(NamedTuple):
    """Where a piece of output comes from. The host's `Origin` explains the fields."""

    stream: str
    places: str = ""
    path: str = ""
    key: str = ""
    holds_arrays: bool = False


_OVERFLOW = Origin("stdout")


class Printout:
    """Keeps text in pieces that each have one origin. Of text beyond the limit it keeps a hash."""

    def __init__(self) -> None:
        self._pieces: List[Tuple[Origin, bytearray]] = []
        self._kept: Dict[Origin, int] = {}
        self._rests: Dict[Origin, Any] = {}
        self._room = MAX_TEXT_BYTES
        self._arrays: Dict[str, bytes] = {}
        self._room_for_arrays = 3 * MAX_ARRAY_BYTES
        self.read_clock = False

    def add(self, origin: Origin, data: bytes) -> None:
        if origin not in self._kept and len(self._kept) >= _MAX_ORIGINS:
            origin = _OVERFLOW
        kept = self._kept.setdefault(origin, 0)
        share = _SHARE_OF_EACH - kept if self._room > -MAX_TEXT_BYTES // 4 else 0
        room = 0 if origin in self._rests else max(self._room, share, 0)
        data, rest = data[:room], data[room:]
        if rest:
            self._rests.setdefault(origin, hashlib.sha256()).update(rest)
        self._kept[origin] += len(data)
        self._room -= len(data)
        if self._pieces and self._pieces[-1][0] == origin:
            self._pieces[-1][1].extend(data)
        elif data:
            self._pieces.append((origin, bytearray(data)))

    def add_entry(self, entry: Dict[str, Any], payload: bytes) -> None:
        """Add what `values.Entries` has sent, which a script may have tampered with."""
        stream, places, path, key = (str(field)[:1000] for field in entry["origin"])
        origin = Origin(stream, places, path, key, holds_arrays="array" in entry)
        if not origin.holds_arrays:
            self.add(origin, payload)
            return
        line = str(entry["array"])[:1000]
        self.add(origin, line.encode(errors="replace") + b"\n")
        if 0 < len(payload) <= self._room_for_arrays:
            self._room_for_arrays -= len(payload)
            self._arrays[line.partition(" ")[0]] = payload

    def rewrite_unlabelled(self, rewrite: Callable[[bytes], bytes], spared: Container[str]) -> None:
        """Change each file that is not `spared`, and what each stream has without a label."""
        texts: Dict[Origin, bytearray] = {}
        for origin, data in self._pieces:
            is_plain = not (origin.places or origin.key or origin.path in spared)
            if is_plain and origin.stream in ("stdout", "stderr", "file"):
                texts.setdefault(origin, bytearray()).extend(data)
        self._pieces = [piece for piece in self._pieces if piece[0] not in texts]
        self._pieces += [(o, bytearray(rewrite(bytes(text)))) for o, text in texts.items()]

    def parts(self, process: int) -> Dict[str, bytes]:
        """Give the text as JSON, and the arrays joined, in the order in which that lists them."""
        numbers = {origin: number for number, origin in enumerate(self._kept)}
        rests = {origin: rest.hexdigest() for origin, rest in self._rests.items()}
        content = {
            "origins": [dict(origin._asdict(), rest=rests.get(origin)) for origin in numbers],
            "pieces": [(numbers[o], data.decode(errors="replace")) for o, data in self._pieces],
            "arrays": [(checksum, len(data)) for checksum, data in self._arrays.items()],
            "process": process,
            "read_clock": self.read_clock,
        }
        text = json.dumps(content, ensure_ascii=False).encode(errors="replace")
        return {"printed": text, "arrays": b"".join(self._arrays.values())}
