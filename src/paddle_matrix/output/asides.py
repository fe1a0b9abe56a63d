"""What differs between two runs and does not count: warnings, and files that are not compared."""

import re
from collections.abc import Iterator

from paddle_matrix.output.channels import paired_paths
from paddle_matrix.results.printouts import Printout, Stream

_PLACE = re.compile(r"^\S.{0,500}?:[0-9]+: (?=\w+: )", re.MULTILINE)  # with which a warning starts
_LINE_OF_CODE = re.compile(r"\n  .*\s*\Z")
_HASHED: tuple[Stream, ...] = ("binary-file", "other-file")
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_MAX_SEARCHED = 1 << 18  # characters of warnings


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

    A file of values in the working folder is not among them.
    """
    streams: tuple[tuple[Stream, ...], ...] = (("file", "tensor-file"), _HASHED)
    lone: tuple[list[str], list[str]] = ([], [])
    for own in streams:
        ours, theirs = (
            {o.path: o for o in run.origins if o.stream in own} for run in (before, after)
        )
        for pair in (pair for pair in paired_paths(ours, theirs) if None in pair):
            path = pair[0] or pair[1] or ""
            if (ours if pair[0] else theirs)[path].stream != "file" or path.startswith(("/", "~")):
                lone[pair[0] is None].append(path)
    return lone


def other_files_that_differ(before: Printout, after: Printout) -> list[str]:
    ours, theirs = (dict(_texts(run, *_HASHED)) for run in (before, after))
    pairs = paired_paths(ours, theirs)
    return [one for one, other in pairs if one and other and ours[one] != theirs[other]]


def _warnings(run: Printout) -> Iterator[str]:
    text = "".join(text for _, text in _texts(run, "warning"))[:_MAX_SEARCHED]
    messages = (_LINE_OF_CODE.sub("", each) for each in _PLACE.split(text)[1:])
    return (" ".join(_COLOURS.sub("", message).split()) for message in messages)


def _texts(run: Printout, *streams: Stream) -> Iterator[tuple[str, str]]:
    """Each piece of a stream, after the path of its file."""
    origins = run.origins
    return ((origins[n].path, text) for n, text in run.pieces if origins[n].stream in streams)
