"""Stores a run's arrays in .npz files, and loads them again.

Nothing is pickled, since the bytes come from an untrusted script.
"""

import io
import logging
import math
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paddle_matrix.results.evidence import Output

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]
else:
    Array = Any  # NumPy is slow to import, and most commands meet no array

logger = logging.getLogger(__name__)

_MAX_BYTES = 32 << 20
# A NumPy type string for booleans, integers, floats or complex numbers, such as `<f4`.
_NUMERIC_DTYPE = re.compile(r"[<>|](b1|[iu][1248]|f(2|4|8|16)|c(8|16|32))")
_UNSAFE_IN_NAME = re.compile(r"[/\\\0]")  # path separators and NUL
_MAX_DIMENSIONS = 32


def to_npz(described: Sequence[Output], data: bytes) -> bytes | None:
    """Pack the raw bytes of the described arrays as an .npz file.

    Returns None if there are no arrays, or if the description does not fit the bytes.
    """
    outputs = [output for output in described if not output.skipped]
    if not outputs or not all(_is_plausible(output) for output in outputs):
        return None
    import numpy as np

    members: dict[str, bytes] = {}
    offset = 0
    try:
        for output in outputs:
            array = np.frombuffer(data, output.dtype, math.prod(output.shape), offset)
            offset += array.nbytes
            # The name is the script's text, so it must not be able to act as a path.
            name = _UNSAFE_IN_NAME.sub("_", output.name)
            while f"{name}.npy" in members:  # as with the keys 1 and "1"
                name += "'"
            member = io.BytesIO()
            np.save(member, array.reshape(output.shape), allow_pickle=False)
            members[f"{name}.npy"] = member.getvalue()
    except (ValueError, TypeError, OverflowError) as error:
        logger.debug("The outputs do not fit their description, and are not kept: %s", error)
        return None
    return archived(members.items())


def _is_plausible(output: Output) -> bool:
    return bool(_NUMERIC_DTYPE.fullmatch(output.dtype)) and len(output.shape) <= _MAX_DIMENSIONS


def renamed(npz: bytes, new_name: Callable[[str], str]) -> bytes:
    """An .npz file with other names for its arrays. It is `npz` itself if none changes."""
    old = dict(members_of(npz))
    new = {f"{new_name(name.removesuffix('.npy'))}.npy": data for name, data in old.items()}
    return npz if list(new) == list(old) else archived(new.items()) or npz


def archived(arrays: Iterable[tuple[str, bytes]]) -> bytes | None:
    """An archive of .npy files, by name or checksum, each once. None if there are none."""
    buffer, members = io.BytesIO(), dict(arrays)
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return buffer.getvalue() if members else None


def members_of(archive: Path | bytes) -> Iterator[tuple[str, bytes]]:
    """The reverse of `archived`."""
    with _opened(archive) as opened:
        yield from ((name, opened.read(name)) for name in opened.namelist())


def _opened(archive: Path | bytes) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(archive) if isinstance(archive, bytes) else archive)


class ArrayStore:
    """Finds an array by its checksum, in any of some archives."""

    def __init__(self, *archives: Path | bytes | None) -> None:
        self._archives = list(filter(None, archives))

    def having(self, archive: bytes | None) -> "ArrayStore":
        return ArrayStore(*self._archives, archive)

    def load(self, checksum: str) -> Array | None:
        """None if it is missing, damaged or not numeric."""
        try:
            archive, member = self._members[checksum]
            return _numeric_array(archive.read(member))
        except Exception as error:  # zipfile and NumPy each have their own ways to refuse a file
            logger.debug("Cannot load the array %s: %r", checksum, error)
            return None

    @cached_property
    def _members(self) -> dict[str, tuple[zipfile.ZipFile, zipfile.ZipInfo]]:
        """Each member by its name, and by its CRC, which was the checksum in 0.2.0."""
        return {
            checksum: (archive, member)
            for archive in map(_opened, self._archives)
            for member in archive.infolist()
            if member.compress_type == zipfile.ZIP_STORED
            for checksum in (member.filename, f"{member.CRC:08x}")
        }


def load_npz(path: Path) -> dict[str, Array] | None:
    """Load arrays by name. Returns None if the file is missing, damaged, huge or not numeric."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > _MAX_BYTES:
                logger.debug("The arrays in %s are too large to load", path)
                return None
            return {
                member.filename.removesuffix(".npy"): _numeric_array(archive.read(member))
                for member in members
            }
    except Exception as error:  # zipfile, zlib and NumPy each have their own ways to refuse a file
        logger.debug("Cannot load the arrays in %s: %s", path, error)
        return None


def _numeric_array(npy: bytes) -> Array:
    import numpy as np

    array = np.lib.format.read_array(io.BytesIO(npy), allow_pickle=False)
    if array.dtype.kind not in "biufc":
        raise ValueError(f"{array.dtype} is not numeric")
    return array
