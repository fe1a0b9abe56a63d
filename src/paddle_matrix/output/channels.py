"""Sorts a run's output into *channels*, pairs those of two runs, and names the ones set aside."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import TypeVar

from paddle_matrix.grouping import grouped
from paddle_matrix.output.facts import FactPair
from paddle_matrix.output.lines import ARRAY, Line, LineLayout, read_lines, readable, without_frames
from paddle_matrix.results.printouts import Origin, Printout, Stream
from paddle_matrix.text import without_colours

T = TypeVar("T")

FILE_NAME = "its name"  # the key of the channel that holds a file's path

_STATEMENT_STREAMS = ("stdout", "stderr", "log", "shortened")
_FILE_STREAMS: tuple[Stream, ...] = ("file", "tensor-file")
_HASHED: tuple[Stream, ...] = ("binary-file", "other-file")
_EXPORTED = (".pdmodel", ".json", "__model__")
# A line that the next one is written over, as a progress bar does.
_OVERWRITTEN = re.compile(r"(?<![^\r\n])[^\r\n]*(?:\r(?!\n)|\x1b\[A\n?)")
# Ever looser likenesses of two paths, since a name may have the time or a random part in it.
_PATH_LIKENESSES: tuple[Callable[[str], Hashable], ...] = (
    lambda path: path,
    lambda path: re.sub("[0-9]+", "0", path),
    lambda path: (path.count("/"), re.sub("[0-9]+", "0", PurePosixPath(path).name)),
    lambda path: (path.count("/"), re.sub("[0-9]+", "0", PurePosixPath(path).suffix)),
)
_PLACE = re.compile(r"^\S.{0,500}?:[0-9]+: (?=\w+: )", re.MULTILINE)  # with which a warning starts
_LINE_OF_CODE = re.compile(r"\n  .*\s*\Z")
_MAX_SEARCHED = 1 << 18  # characters of warnings


@dataclass(frozen=True, eq=False)
class Channel:
    origin: Origin
    text: str
    is_overwritten: bool = False  # its lines do not stay on a terminal
    whole: "Channel | None" = None  # of which it is the overwritten lines

    @cached_property
    def lines(self) -> list[Line]:
        if self.origin.holds_arrays:
            texts = self.text.splitlines()
            return [Line(t, LineLayout(((0, len(t)),), ARRAY, ("",)), self.origin) for t in texts]
        lines = [Line(raw, layout, self.origin) for _, raw, layout in read_lines(self.text)]
        return lines[:-1] if self.origin.is_cut else lines

    @property
    def kind(self) -> Hashable:
        """What it has in common with any channel that can stand in for it."""
        return self.origin.stream, self.origin.holds_arrays, self.is_overwritten


Pair = tuple[Channel | None, Channel | None]


@lru_cache(maxsize=32)
def channels_of(printout: Printout, facts: FactPair) -> list[Channel]:
    """The channels that are compared, in the order of their first output."""
    origins = {origin.identity: origin for origin in printout.origins}
    texts: dict[Hashable, list[str]] = {identity: [] for identity in origins}
    by_number = [texts[origin.identity] for origin in printout.origins]
    for number, text in printout.pieces:
        by_number[number].append(text)
    channels, named = [], set()
    for identity, origin in origins.items():
        if origin.stream in _FILE_STREAMS and origin.path not in named:
            named.add(origin.path)
            name = Origin(stream=origin.stream, path=origin.path, key=FILE_NAME)
            channels.append(Channel(name, facts.replaced(origin.path)))
        if origin.stream in (*_STATEMENT_STREAMS, *_FILE_STREAMS, "binary-file", "outputs"):
            text = without_frames(readable("".join(texts[identity]), origin))
            channels += _split(Channel(origin, facts.replaced(text)))
    return [*channels, *_folders_with_a_model(origins.values())]


def _folders_with_a_model(origins: Iterable[Origin]) -> Iterator[Channel]:
    """Each release exports a program in a form of its own, so only that it is there counts."""
    paths = (o.path for o in origins if o.stream == "other-file" and _is_in_working_folder(o.path))
    folders = (PurePosixPath(path).parent for path in paths if path.endswith(_EXPORTED))
    for folder in dict.fromkeys(folders):
        yield Channel(Origin(stream="file", path=f"{folder}/", key="its content"), "a model\n")


def _is_in_working_folder(path: str) -> bool:
    return not path.startswith(("/", "~"))


def _split(channel: Channel) -> list[Channel]:
    """How often a progress bar is drawn depends on the time, so its drawings are kept apart."""
    if "\r" not in channel.text:
        return [channel] if channel.text.strip() or channel.origin.is_cut else []
    overwritten = "\n".join(_OVERWRITTEN.findall(channel.text))
    parts = [
        replace(channel, text=overwritten, is_overwritten=True, whole=channel),
        replace(channel, text=_OVERWRITTEN.sub("", channel.text)),
    ]
    return [part for part in parts if part.text.strip()]


def paired(ours: Sequence[Channel], theirs: Sequence[Channel]) -> list[Pair]:
    """Each channel with its like on the other side, or with None."""
    paths = ([c.origin.path for c in side if c.origin.path] for side in (ours, theirs))
    our_path = {other: own for own, other in _paired_paths(*paths)}
    renamed = {c: our_path.get(c.origin.path) or c.origin.path for c in theirs}

    def place(channel: Channel) -> Hashable:
        origin, path = channel.origin, renamed.get(channel, channel.origin.path)
        return channel.kind, origin.file, origin.line, origin.callers, path, origin.key

    def other_branch(channel: Channel) -> Hashable:
        """A script may print from one statement on one release, and from another on the next."""
        return channel.kind if channel.origin.stream in _STATEMENT_STREAMS else channel

    def same_words(channel: Channel) -> Hashable:
        return other_branch(channel), channel.lines[0].layout.words if channel.lines else ()

    return _matched(ours, theirs, [place, same_words])


def _paired_paths(
    ours: Iterable[str], theirs: Iterable[str]
) -> list[tuple[str | None, str | None]]:
    """Each path with that of the same file on the other side. They are in the order of writing."""
    return _matched(list(dict.fromkeys(ours)), list(dict.fromkeys(theirs)), _PATH_LIKENESSES)


def _matched(
    ours: Sequence[T], theirs: Sequence[T], likenesses: Iterable[Callable[[T], Hashable]]
) -> list[tuple[T | None, T | None]]:
    """Pair items by the first likeness that they share, and in their order among those alike."""
    partners: dict[T, T] = {}
    left = dict.fromkeys(theirs)
    for likeness in likenesses:
        waiting = grouped(reversed(left), likeness)
        for item in (item for item in ours if waiting and item not in partners):
            if alike := waiting.get(likeness(item)):
                partners[item] = alike.pop()
                del left[partners[item]]
    return [*((item, partners.get(item)) for item in ours), *((None, item) for item in left)]


def new_warnings(before: Printout, after: Printout) -> list[str]:
    """The warnings that only the second run gives."""
    known = set(_warnings(before))
    return [text for text in dict.fromkeys(_warnings(after)) if text not in known]


def own_warnings_gone(before: Printout, after: Printout) -> list[str]:
    """The warnings from statements of the script's own that only the first run has reached."""
    reached = {origin.identity for origin in after.origins}
    gone = {
        n for n, o in enumerate(before.origins) if "warn(" in o.code and o.identity not in reached
    }
    pieces = tuple(piece for piece in before.pieces if piece[0] in gone)
    return new_warnings(after, Printout(origins=before.origins, pieces=pieces))


def lone_files(before: Printout, after: Printout) -> tuple[list[str], list[str]]:
    """For each side, the files that only it has, of those whose absence is no change.

    A file of values in the working folder is not among them. Nor are weights there, unless the
    other side has some that may be the same in another form.
    """
    lone: tuple[list[Origin], list[Origin]] = ([], [])
    for own in (_FILE_STREAMS, _HASHED):
        ours, theirs = ({o.path: o for o in r.origins if o.stream in own} for r in (before, after))
        for one, other in (pair for pair in _paired_paths(ours, theirs) if None in pair):
            lone[one is None].append(ours[one] if one else theirs[other or ""])
    has_other_form = all(any(o.stream == "tensor-file" for o in side) for side in lone)
    counted = ("file",) if has_other_form else _FILE_STREAMS
    first, second = (
        [o.path for o in side if not (o.stream in counted and _is_in_working_folder(o.path))]
        for side in lone
    )
    return first, second


def other_files_that_differ(before: Printout, after: Printout) -> list[str]:
    ours, theirs = (dict(_texts(run, *_HASHED)) for run in (before, after))
    pairs = _paired_paths(ours, theirs)
    return [one for one, other in pairs if one and other and ours[one] != theirs[other]]


def _warnings(run: Printout) -> Iterator[str]:
    text = "".join(text for _, text in _texts(run, "warning"))[:_MAX_SEARCHED]
    messages = (_LINE_OF_CODE.sub("", each) for each in _PLACE.split(text)[1:])
    return (" ".join(without_colours(message).split()) for message in messages)


def _texts(run: Printout, *streams: Stream) -> Iterator[tuple[str, str]]:
    """Each piece of a stream, after the path of its file."""
    origins = run.origins
    return ((origins[n].path, text) for n, text in run.pieces if origins[n].stream in streams)
