"""Reads the package versions and the environment variables that a reporter ran with."""

import re
from collections.abc import Iterator, Sequence

from paddle_matrix.axes import Package
from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.logs.tracebacks import MISSING_PACKAGE
from paddle_matrix.logs.versions import package_version
from paddle_matrix.results.bug_reports import Setup
from paddle_matrix.results.failure import Failure

# Paddle's own dependencies that are known to break it.
_BESIDE_PADDLE = ("numpy", "protobuf", "setuptools")
# A variable that Paddle or its maths libraries read, in a command of any shell. A stranger's
# report sets no other, such as LD_PRELOAD.
_ASSIGNMENT = re.compile(
    r"""
    (?:^|[\s`;]|\$env:)
    (FLAGS_\w{1,80} | (?:OMP|MKL|OPENBLAS|CPU)_NUM(?:_THREADS)? | ENABLE_FALL_BACK | MIN_GRAPH_SIZE)
    =["']?([\w.,:-]{1,100})
    """,
    re.VERBOSE | re.ASCII,
)
# Paddle's own messages name variables to try: "please set FLAGS_x=0", "You can … export FLAGS_x".
_ADVICE_IN_LOG = re.compile(
    r"[Pp]lease |[Yy]ou (?:can|may|could) |command is |Error|Warning|^[IWE]\d{4} "
)
# A line that offers a variable as a way round: "with X=0 it works", "设置后正常" (then it is fine).
_AVOIDS_BUG = re.compile(
    r"""
    \b(?:works|fine|passes|workaround|avoid|goes[ ]away|fix(?:es|ed)?)\b
    | (?<!不)正常 | 解决 | 规避 | 绕过 | [不没]有?(?:会|再)?(?:报错|问题)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_MAX_VARIABLES, _MAX_VALUES = 10, 3


def read_setup(lines: Sequence[str], failure: Failure, imported: Sequence[str]) -> Setup:
    """What the `plain_lines` of a report say. `imported` are the packages that its code needs."""
    packages = {
        name: version
        for name in dict.fromkeys([*_BESIDE_PADDLE, *imported])
        if (version := package_version(name, lines))
    }
    missing = MISSING_PACKAGE.match(failure.message)
    if missing and missing[1] in _BESIDE_PADDLE[1:]:
        packages[missing[1]] = Package.NONE
    values: dict[str, set[str]] = {}
    for name, value in _assignments(lines):
        values.setdefault(name, set()).add(value)
    # Of a variable that is shown with two values, only the prose says which one fails.
    variables = [(name, min(own)) for name, own in values.items() if len(own) == 1][:_MAX_VARIABLES]
    unsettled = [(name, tuple(sorted(own)[:_MAX_VALUES])) for name, own in values.items()]
    return Setup(
        packages=FrozenMap(packages),
        variables=FrozenMap(dict(variables)),
        unsettled=FrozenMap({name: own for name, own in unsettled[:_MAX_VARIABLES] if own[1:]}),
    )


def _assignments(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    lead = ""
    for line in (line for line in lines if line.strip() and not line.startswith(("```", "~~~"))):
        found = _ASSIGNMENT.findall(line)
        if found and not _ADVICE_IN_LOG.search(line) and not _AVOIDS_BUG.search(f"{lead} {line}"):
            yield from found
        if not found:
            lead = line if line.endswith(":") else ""
