"""Reads the versions of Paddle, CUDA, cuDNN and Python from a log or a bug report."""

import re
from collections.abc import Iterable, Sequence

from paddle_matrix.logs.upgrades import OTHER_PACKAGE, simplify_upgrades
from paddle_matrix.results.bug_reports import Versions

# A version of up to three parts: `10`, `7.6` or `7.6.5`.
_NUMBER = r"\d{1,2}(?:\.\d{1,3}){0,2}"
# Punctuation and markup between a name and its version, such as `**: `.
_GAP = r"[\s:=,_*`\"'()|-]{0,8}"
# All that may stand between a name and its version: ` version: v` or `的版本是`.
_LABEL = rf"{_GAP}(?:的?版本号?(?:是|为)?|version(?: is)?|ver\.?)?{_GAP}v?"

# A release of Paddle: `1.8`, `2.0.0-rc1` or `2.0.0b0`.
_RELEASE = r"[1-9]\.\d{1,2}(?:\.\d{1,2})?(?:[-. ]?(?:alpha|beta|rc)\d{0,2}|(?:a|b)\d{1,2})?"

# Versions that programs print, such as `Runtime API Version: 10.0` or `cuDNN Version: 7.6`.
_LOGGED = {
    # Windows wheels are built in a folder named after the release.
    "paddle": [rf"\b[A-Z]:\\v?({_RELEASE})\\(?:\S{{0,60}}\\)?paddle[/\\](?!\S{{0,200}}\.py)"],
    "cuda": [rf"(?:Runtime API|Driver Version: [\d.]{{1,8}}, Runtime) Version: ({_NUMBER})"],
    "cudnn": [
        rf"device: \d{{1,3}}, cuDNN Version: ({_NUMBER})",
        rf"CUDNN version in your machine is ({_NUMBER})",
    ],
    "python": [r"/lib(?:64)?/python(\d\.\d{1,2})/(?:site|dist)-packages/paddle\b"],
}
# A name for Paddle, up to its version: `paddlepaddle-gpu==` or `飞桨版本`.
_PADDLE = (
    r"(?<![a-z])(?<![a-z]2)(?:paddle(?: ?paddle)?(?:[-_ ]?(?:gpu|cpu|tiny|release))?"
    r"|飞桨|框架|fluid)"
    rf"{_LABEL}(?:(?:gpu|cpu)的?{_LABEL})?"
)
# Versions that people type: `paddle 1.7.2`, `CUDA: 10.1`, `cudnn 7605` or `python3.7`.
_STATED = {
    "paddle": rf"{_PADDLE}({_RELEASE})(?!\d|\.\d|\.x)",
    "cuda": rf"(?<![a-z])cuda(?: ?toolkit)?{_LABEL}((?:[89]|1\d)(?:\.\d{{1,3}}){{0,2}})(?!\.?\d)",
    "cudnn": rf"(?<![a-z])cudnn{_LABEL}([5-9]\d{{3}}(?!\d)|[5-9](?:\.\d{{1,2}}){{0,2}}(?!\d))",
    "python": rf"(?<![a-z])(?<![a-z][-_])python{_LABEL}([23]\.\d{{1,2}}(?:\.\d{{1,2}})?)(?!\d)",
}
_DIGIT = re.compile("[0-9]")
_FLAGS = re.IGNORECASE | re.ASCII
# A release typed without dots: `paddle版本: 172`.
_WITHOUT_DOTS = re.compile(r"paddle ?版本[: ]{0,3}([123])(\d)(\d)(?![\d.])", _FLAGS)
# A version of nothing in particular, which in a report to Paddle is Paddle's: `【版本2.6.2】`,
# `Version 3.0.0`, `on 2.5.1` or `安装1.7.1版本时`.
_UNNAMED = re.compile(
    r"""
    (?: (?:^[-*\[【 ]{0,4}|[,.。;(【?!][ ]?|(?<=[\u4e00-\u9fff])[ ])
        (?:(?:版本号?|version)[ :是为]{0,3}v?|v)
      | \b(?:on|using|with|in|since|(?:upgraded|upgrading|moved|moving)[ ]to)[ ]v? | ^'
      | (?:^|,[ ]?) v? (?=[\d.]+(?:$|,|[ ]?[上下中]|[ ][cg]pu\b)) | (?<![a-z]) \( (?=[\d.]+\)$)
      | (?:安装|使用|用的是?|在|我的)[ ]?v?
    )
    (1\.[5-8]\.[0-5]|2\.[0-6]\.[0-2]|3\.[0-4]\.[0-3]) (?!\.?\d)
    """,
    _FLAGS | re.VERBOSE,
)
# The release that the reporter moved to, as `simplify_upgrades` words it.
_UPGRADED = re.compile(r"upgraded to (?:paddle )?v?(\d\.\d{1,2}\.\d{1,2})", _FLAGS)
# Two versions under one label: `CUDA/cuDNN version: 10.0/7.6`.
_CUDA_AND_CUDNN = re.compile(
    rf"cuda ?(?:[/和与及&、]|and) ?cudnn{_LABEL}(?:({_NUMBER})[ /,、和]{{1,3}}v?({_NUMBER})|\d)",
    _FLAGS,
)
# Text whose numbers are not the reporter's versions.
_NOISE = re.compile(
    r"""
    # The examples in an issue template, "e.g. CUDA 10.0", and the numbers of its items, "2)".
    (?:例如|比如|如(?=cuda|[ :]?\d)|\be\.?g\.?(?![a-z])|for[ ]example|such[ ]as)[^)\n;]{0,80}
    | (?<=[ ])[1-9]\)(?=[^\s,.])
    # What the wheel was built for. The rest of that warning is read as a logged version.
    | compiled[ ]with[ ]CUD[ -~]{0,200}
    # Absolute paths and addresses, then relative paths: "/opt/cuda-9.0", "paddle1.5/a.py".
    | (?<![\w/\\])(?:[A-Za-z]:\\|~?/\w|https?://)[!-~]{0,400}
    | (?<![\w./\\-])[\w.-]{1,80}+[/\\][\w./\\-]{0,200}\.(?:py|so|cc|h|txt)\b
    # The names of environments and folders: "(paddle1.5) ", "conda activate paddle1.5".
    | ^\([\w.-]{1,60}\)[ ] | (?:\bactivate|\bcd|[ ]-n)[ ][\w.-]{1,80}
    """,
    _FLAGS | re.VERBOSE,
)
# A line that no reporter typed a version in.
_IRRELEVANT_LINE = re.compile(
    r"""
    Driver[ ]Version: | NVIDIA-SMI[ ]\d           # nvidia-smi names the newest CUDA it supports
    | ^[IWEF]\d{4}[ ]                             # glog: "W0501 "
    | ^File[ ]"                                   # a frame
    | ^(?:import|from)[ ][\w.]{1,80}([ ]as|$)     # an import
    """,
    re.VERBOSE,
)
# The end of a clause: a comma, a full stop, "but" or "但" (but).
_CLAUSE_END = re.compile(r"[,;。(]|\. |\bbut\b|但")
# A clause about a release that works or is asked for, and so not about the one that fails. It is
# matched with a `|` in the place of the version.
_ANOTHER_RELEASE = re.compile(
    r"""
    (?<!不)正常 | 没有?(?:这个|此|该)?问题 | [不没]会?报错    # "works", "no problem", "no error"
    | \|[ ]?(?:版本)?及?以上                                  # "or later"
    | (?:建议|推荐|要求|请(?:升级|安装|使用)|(?<!不)支持)[^|]*\|  # "advised", "required"
    | \|[ ]?(?:[~到至]|/(?=1\d\.))[ ]?\d                      # a range: "1.6~1.8"
    | \b(?:works|worked|fine|was[ ]ok|or[ ]later|or[ ]newer)\b
    | \b(?:[Rr]equires|[Ff]ixed[ ]in|[Pp]lease[ ](?:try|use|install|upgrade))\b[^|]*\|
    """,
    re.VERBOSE,
)
# The word "version", in Chinese or English.
_VERSION_WORD = re.compile("版本|version", re.IGNORECASE)
# The label of a field in an issue template: `version:` or `版本号:`.
_TEMPLATE_FIELD = re.compile("(?:版本号?|version) ?:", _FLAGS)
# A pre-release tag such as `-beta`. The groups hold its short form: `a`, `b` or `rc`.
_PRERELEASE = re.compile(r"[-. ]?(?:(a)lpha|(b)eta|(rc))")


def read_versions(lines: Sequence[str]) -> Versions:
    """Return the versions named in the `plain_lines` of a log or a whole report.

    What Paddle logged outranks what the reporter typed.
    """
    text = "\n".join(lines)
    typed = [
        _without_noise(line)
        for line in lines
        if _DIGIT.search(line) and not _IRRELEVANT_LINE.search(line)
    ]
    found = {}
    for part, patterns in _LOGGED.items():
        logged = _consensus(v for pattern in patterns for v in re.findall(pattern, text, re.ASCII))
        stated = _stated_version(part, typed)
        # `python3.7` in a path and `3.7.6` in the text agree, and the second says more.
        refines = stated and logged and stated.startswith(f"{logged}.")
        found[part] = stated if refines else logged or stated
    return Versions(**found)


def package_version(name: str, lines: Sequence[str]) -> str | None:
    """Return the version of a package that the `plain_lines` of a report name, if it is clear."""
    spelled = re.escape(name).replace(r"\-", "[-_]")
    # A bare number after a name is as likely a printed value: `numpy: 3.0`.
    pattern = re.compile(
        rf"(?<![\w.-]){spelled}(?:{_LABEL}(\d{{1,3}}\.\d{{1,3}}\.\d{{1,3}})"
        rf"|(?: ?==| | ?(?:version|版本){_GAP})(\d{{1,3}}\.\d{{1,3}}))(?!\.?\d|\.x)",
        _FLAGS,
    )
    typed = [_without_noise(line) for line in lines if not _IRRELEVANT_LINE.search(line)]
    matches = (match for line in typed for match in pattern.finditer(line))
    # A title may end in Paddle's release: `sum differs from numpy (3.3.1)`.
    return _consensus(
        match[1] or match[2]
        for match in matches
        if _is_reporters_version(match)
        if not (match[1] and "(" in match[0] and match[1] == _stated_version("paddle", typed))
    )


def _without_noise(line: str) -> str:
    """Remove misleading numbers from a line, and spell out `CUDA/cuDNN 10.0/7.6` as two."""
    line = simplify_upgrades(_NOISE.sub(" ; ", " ".join(line.split())))
    return _CUDA_AND_CUDNN.sub(lambda m: f"cuda {m[1]} cudnn {m[2]}" if m[1] else " ; ", line)


def _stated_version(part: str, lines: Sequence[str]) -> str | None:
    """Return the version of `part`, such as "cuda", that the reporter typed, if it is clear."""
    pattern = re.compile(_STATED[part], _FLAGS)
    matches = [
        match for line in lines for match in pattern.finditer(line) if _is_reporters_version(match)
    ]
    if part == "paddle" and not matches:
        undotted = (".".join(m.groups()) for line in lines if (m := _WITHOUT_DOTS.search(line)))
        unnamed = (m for line in lines for m in _UNNAMED.finditer(line) if _may_be_paddles(m))
        return _consensus(undotted) or _consensus(match[1] for match in unnamed)
    # The filled-in field of a template outranks a version that the story mentions in passing.
    labelled = [match for match in matches if _VERSION_WORD.search(match[0])]
    return _consensus(_normalized(part, match) for match in (labelled or matches)[:50])


def _may_be_paddles(match: re.Match[str]) -> bool:
    """Return whether a version without a name is the reporter's, and follows no other package."""
    last_word = match.string[: match.start()].rstrip().rpartition(" ")[2]
    is_others = match[0].startswith("(") and OTHER_PACKAGE.fullmatch(last_word)
    return not is_others and _is_reporters_version(match)


def _is_reporters_version(match: re.Match[str]) -> bool:
    """Return whether the match is the version that fails, and not one that works or is advised."""
    if _TEMPLATE_FIELD.search(match[0]):
        return True
    before = _CLAUSE_END.split(match.string[max(0, match.start() - 30) : match.start()])[-1]
    before = "" if _CLAUSE_END.match(match[0]) else before
    after = _CLAUSE_END.split(match.string[match.end() : match.end() + 20])[0]
    return not _ANOTHER_RELEASE.search(f"{before}|{after}")


def _normalized(part: str, match: re.Match[str]) -> str:
    """Return the matched version in its usual form: `2.0-beta` is `2.0b`, and `7605` is `7.6.5`.

    If the reporter goes on to say that Paddle was upgraded, return the newer release.
    """
    version = _PRERELEASE.sub(r"\1\2\3", match[1].lower())
    if part == "cudnn" and len(version) == 4 and version.isdecimal():  # as in CUDNN_VERSION
        return f"{version[0]}.{version[1]}.{int(version[2:])}"
    upgraded = _UPGRADED.search(match.string, match.end(), match.end() + 30)
    return upgraded[1] if part == "paddle" and upgraded else version


def _consensus(versions: Iterable[str]) -> str | None:
    """Return the most exact of the versions, or None if any two contradict each other."""
    ordered = sorted(set(versions), key=len, reverse=True)
    if ordered and all(f"{ordered[0]}.".startswith(f"{other}.") for other in ordered):
        return ordered[0]
    return None
