"""Reads the headers of a 64-bit shared library, and rewrites them after a range is cut out.

The fields are those of elf(5). A *section* is a named part of the file, and a *segment* is a part
that the loader maps into memory.
"""

import struct
from typing import IO, NamedTuple

MAGIC = b"\x7fELF\x02\x01"  # 64-bit, little-endian
PAGE = 4096
_PT_LOAD = 1  # the kind of segment that is mapped into memory


class _Header(NamedTuple):
    start: bytes  # the fields that are of no interest here
    segments_offset: int
    sections_offset: int
    middle: bytes  # likewise
    segment_count: int
    section_entry_size: int
    section_count: int
    names_section: int


class Segment(NamedTuple):
    kind: int
    flags: int
    offset: int
    address: int
    physical_address: int
    file_size: int
    memory_size: int
    alignment: int


class Section(NamedTuple):
    name_offset: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    end: bytes  # the fields that are of no interest here


# The binary layouts of the three records above: Elf64_Ehdr, Elf64_Phdr and Elf64_Shdr.
_HEADER = struct.Struct("<32sQQ8sHHHH")
_SEGMENT = struct.Struct("<IIQQQQQQ")
_SECTION = struct.Struct("<IIQQQQ24s")
_DYNAMIC_ENTRY = struct.Struct("<qQ")  # Elf64_Dyn: a tag and a value
_DT_NEEDED = 1


def find_section(library: IO[bytes], name: str) -> Section | None:
    header = _read_header(library)
    sections = _read_sections(library, header.sections_offset, header.section_count)
    table = sections[header.names_section]
    names, wanted = _read(library, table.offset, table.size), name.encode() + b"\0"
    return next((s for s in sections if names.startswith(wanted, s.name_offset)), None)


def needed_libraries(library: IO[bytes]) -> list[str]:
    """The names of the shared libraries that the loader has to find for this one."""
    dynamic, strings = find_section(library, ".dynamic"), find_section(library, ".dynstr")
    if not (dynamic and strings):
        return []
    names = _read(library, strings.offset, strings.size)
    entries = _DYNAMIC_ENTRY.iter_unpack(_read(library, dynamic.offset, dynamic.size))
    starts = (value for tag, value in entries if tag == _DT_NEEDED)
    return [names[start : names.index(0, start)].decode() for start in starts]


def removable_range(library: IO[bytes], section: Section) -> tuple[int, int]:
    """The offset and the length of the most that can be cut out of a section.

    One page before it stays, for `rewrite_headers`. The length is a multiple of the segments'
    alignment, since the loader needs each offset and its address to be equal modulo that.
    """
    header = _read_header(library)
    segments = _read_segments(library, header.segments_offset, header.segment_count)
    alignment = max(segment.alignment for segment in segments if segment.kind == _PT_LOAD)
    first_page = section.offset + -section.offset % PAGE  # rounded up
    offset = first_page + PAGE
    return offset, max(0, section.offset + section.size - offset) // alignment * alignment


def rewrite_headers(library: IO[bytes], offset: int, length: int) -> None:
    """Rewrite the headers of a library from which a `removable_range` is missing.

    The segment that held the range becomes two, so every other byte keeps its address, and the
    loader leaves an unreadable gap between them. The table of segments has no room for one more,
    so it moves into the page before the cut.
    """

    def moved(position: int) -> int:
        return position - length if position >= offset + length else position

    header, segments = _read_header(library), list[Segment]()
    for segment in _read_segments(library, moved(header.segments_offset), header.segment_count):
        if segment.kind == _PT_LOAD and 0 < offset - segment.offset < segment.file_size:
            segments += _split(segment, offset, length)
        else:
            segments.append(segment._replace(offset=moved(segment.offset)))
    sections = [
        section._replace(size=offset - section.offset)
        if 0 < offset - section.offset < section.size
        else section._replace(offset=moved(section.offset))
        for section in _read_sections(library, moved(header.sections_offset), header.section_count)
    ]
    header = header._replace(
        segments_offset=offset - PAGE,
        segment_count=len(segments),
        sections_offset=moved(header.sections_offset),
    )
    for position, data in (
        (0, _HEADER.pack(*header)),
        (header.segments_offset, b"".join(_SEGMENT.pack(*segment) for segment in segments)),
        (header.sections_offset, b"".join(_SECTION.pack(*section) for section in sections)),
    ):
        library.seek(position)
        library.write(data)


def _split(segment: Segment, offset: int, length: int) -> tuple[Segment, Segment]:
    """The parts of a segment before and after a cut."""
    kept = offset - segment.offset
    skipped = kept + length
    return segment._replace(file_size=kept, memory_size=kept), segment._replace(
        offset=offset,
        address=segment.address + skipped,
        physical_address=segment.physical_address + skipped,
        file_size=segment.file_size - skipped,
        memory_size=segment.memory_size - skipped,
    )


def _read(library: IO[bytes], offset: int, size: int) -> bytes:
    library.seek(offset)
    return library.read(size)


def _read_header(library: IO[bytes]) -> _Header:
    return _Header(*_HEADER.unpack(_read(library, 0, _HEADER.size)))


def _read_segments(library: IO[bytes], offset: int, count: int) -> list[Segment]:
    table = _read(library, offset, count * _SEGMENT.size)
    return [Segment(*fields) for fields in _SEGMENT.iter_unpack(table)]


def _read_sections(library: IO[bytes], offset: int, count: int) -> list[Section]:
    table = _read(library, offset, count * _SECTION.size)
    return [Section(*fields) for fields in _SECTION.iter_unpack(table)]
