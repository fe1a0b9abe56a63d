"""The environment that a log or a bug report names. What Paddle logged outranks what was typed."""

import re
from collections.abc import Iterable, Sequence

from paddle_matrix.results.model import Versions

_NUMBER = r"\d{1,2}(?:\.\d{1,3}){0,2}"
_GAP = r"[\s:=,_*`\"'()|-]{0,8}"
_LABEL = rf"{_GAP}(?:的?版本号?(?:是|为)?|version(?: is)?|ver\.?)?{_GAP}v?"

_LOGGED = {
    "paddle": [r"\b[A-Z]:\\v?(\d\.\d{1,2}\.\d{1,2})\\[^\s]{0,60}paddle"],
    "cuda": [rf"Runtime API Version: ({_NUMBER})"],
    "cudnn": [
        rf"device: \d+, cuDNN Version: ({_NUMBER})",
        rf"CUDNN version in your machine is ({_NUMBER})",
    ],
    "python": [r"/lib(?:64)?/python(\d\.\d{1,2})/(?:site|dist)-packages/paddle\b"],
}
_PADDLE = (
    r"(?<![a-z])(?:paddle(?: ?paddle)?(?:[-_ ]?(?:gpu|cpu|tiny))?|飞桨|框架|fluid)"
    rf"{_LABEL}(?:(?:gpu|cpu){_LABEL})?"
)
_TYPED = {
    "paddle": rf"{_PADDLE}(\d\.\d{{1,2}}(?:\.\d{{1,2}})?(?:-?(?:a|b|rc)\d{{1,2}})?)(?!\d|\.\d|\.x)",
    "cuda": rf"(?<![a-z])cuda(?:toolkit)?{_LABEL}((?:[7-9]|1\d)(?:\.\d{{1,3}}){{0,2}})(?!\d|\.\d)",
    "cudnn": rf"(?<![a-z])cudnn{_LABEL}([5-9]\d{{3}}(?!\d)|[5-9](?:\.\d{{1,2}}){{0,2}}(?!\d))",
    "python": rf"(?<![a-z])python{_LABEL}([23]\.\d{{1,2}}(?:\.\d{{1,2}})?)(?!\d)",
}
_WITHOUT_DOTS = re.compile(r"paddle ?版本[: ]{0,3}([123])(\d)(\d)(?![\d.])", re.IGNORECASE)
_UPGRADED = re.compile(r"(?:升级[为到至]|upgraded to) ?v?(\d\.\d{1,2}\.\d{1,2})", re.IGNORECASE)
# The examples in an issue template, paths, and lines that name versions other than the reporter's.
_EXAMPLE = re.compile(
    r"(?:例如|比如|如(?=cuda|[ :]?\d)|\be\.?g\.?(?![a-z])|for example|such as)[^)\n;]{0,80}",
    re.IGNORECASE,
)
_PATH = re.compile(r"(?<![\w/\\])(?:[A-Za-z]:\\|~?/\w|https?://)\S{0,400}")
_NOT_THEIRS = re.compile(r"Driver Version:|compiled with CUD|^[IWEF]\d{4} |^(?:import|from) ")


def read_versions(lines: Sequence[str]) -> Versions:
    """`lines` are the `plain_lines` of a log or of a whole report."""
    text = "\n".join(lines)
    typed = [
        _PATH.sub(" ", _EXAMPLE.sub(" ", line)) for line in lines if not _NOT_THEIRS.search(line)
    ]
    found = {}
    for part, patterns in _LOGGED.items():
        logged = _agreed(match for pattern in patterns for match in re.findall(pattern, text))
        said = _typed(part, typed)
        # `python3.7` in a path and `3.7.6` in the text agree, and the second says more.
        refines = said and logged and said.startswith(f"{logged}.")
        found[part] = said if refines else logged or said
    return Versions(**found)


def _typed(part: str, lines: Sequence[str]) -> str | None:
    pattern = re.compile(_TYPED[part], re.IGNORECASE)
    matches = [match for line in lines for match in pattern.finditer(line)]
    if part == "paddle" and not matches:
        return _agreed(".".join(m.groups()) for line in lines if (m := _WITHOUT_DOTS.search(line)))
    # The filled-in field of a template outranks a version that the story mentions in passing.
    labelled = [match for match in matches if re.search("版本|version", match[0], re.IGNORECASE)]
    return _agreed(_spelled_out(part, match) for match in (labelled or matches)[:50])


def _spelled_out(part: str, match: re.Match[str]) -> str:
    version = match[1].replace("-", "")
    if part == "cudnn" and len(version) == 4 and version.isdecimal():  # as in CUDNN_VERSION
        return f"{version[0]}.{version[1]}.{int(version[2:])}"
    upgraded = _UPGRADED.search(match.string, match.end(), match.end() + 30)
    return upgraded[1] if part == "paddle" and upgraded else version


def _agreed(versions: Iterable[str]) -> str | None:
    """The most exact of versions that all agree; None if any two contradict each other."""
    ordered = sorted(set(versions), key=len, reverse=True)
    if ordered and all(f"{ordered[0]}.".startswith(f"{other}.") for other in ordered):
        return ordered[0]
    return None
