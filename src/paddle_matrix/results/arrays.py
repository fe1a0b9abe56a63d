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

    Arrays = dict[str, NDArray[Any]]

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

    buffer, offset = io.BytesIO(), 0
    try:
        with zipfile.ZipFile(buffer, "w") as archive:
            for output in outputs:
                array = np.frombuffer(data, output.dtype, math.prod(output.shape), offset)
                offset += array.nbytes
                # The name is the script's text, so it must not be able to act as a path.
                name = _UNSAFE_IN_NAME.sub("_", output.name)
                while f"{name}.npy" in archive.namelist():  # as with the keys 1 and "1"
                    name += "'"
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                    np.save(member, array.reshape(output.shape), allow_pickle=False)
    except (ValueError, TypeError, OverflowError) as error:
        logger.debug("The outputs do not fit their description, and are not kept: %s", error)
        return None
    return buffer.getvalue()


def _is_plausible(output: Output) -> bool:
    return bool(_NUMERIC_DTYPE.fullmatch(output.dtype)) and len(output.shape) <= _MAX_DIMENSIONS


def renamed(npz: bytes, new_name: Callable[[str], str]) -> bytes:
    """An .npz file with other names for its arrays. It is `npz` itself if none changes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(npz)) as old, zipfile.ZipFile(buffer, "w") as new:
        names = {f"{new_name(name.removesuffix('.npy'))}.npy": name for name in old.namelist()}
        if list(names) == old.namelist():
            return npz
        for name, before in names.items():
            new.writestr(zipfile.ZipInfo(name), old.read(before))
    return buffer.getvalue()


def archived(arrays: Iterable[tuple[str, bytes]]) -> bytes | None:
    """An archive of .npy files under their checksums, each once. None if there are none."""
    buffer, members = io.BytesIO(), dict(arrays)
    with zipfile.ZipFile(buffer, "w") as archive:
        for checksum, data in members.items():
            archive.writestr(zipfile.ZipInfo(checksum), data)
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

    def load(self, checksum: str) -> "NDArray[Any] | None":
        """None if it is missing, damaged or not numeric."""
        import numpy as np

        try:
            archive, member = self._members[checksum]
            array = np.lib.format.read_array(io.BytesIO(archive.read(member)), allow_pickle=False)
        except Exception as error:  # zipfile and NumPy each have their own ways to refuse a file
            logger.debug("Cannot load the array %s: %r", checksum, error)
            return None
        return array if array.dtype.kind in "biufc" else None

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


def load_npz(path: Path) -> "Arrays | None":
    """Load arrays by name. Returns None if the file is missing, damaged, huge or not numeric."""
    import numpy as np

    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > _MAX_BYTES:
                logger.debug("The arrays in %s are too large to load", path)
                return None
            arrays = {
                member.filename.removesuffix(".npy"): np.lib.format.read_array(
                    io.BytesIO(archive.read(member)), allow_pickle=False
                )
                for member in members
            }
    except Exception as error:  # zipfile, zlib and NumPy each have their own ways to refuse a file
        logger.debug("Cannot load the arrays in %s: %s", path, error)
        return None
    return arrays if all(array.dtype.kind in "biufc" for array in arrays.values()) else None
