"""Reads the story of an upgrade in a bug report, which names releases that are not the reporter's.

"After upgrading from 2.6.2 to 3.3.1 it crashes" is a report on 3.3.1. An upgrade that cured the
bug, is only planned, or may be another package's does not say which release fails.
"""

import re

from paddle_matrix.vocabulary import version_key

_FLAGS = re.IGNORECASE | re.ASCII
_CONTEXT = 80  # how many characters on each side of an upgrade are read with it

# A name for Paddle itself: `paddlepaddle-gpu ` or `飞桨版本`, but not `paddleocr`.
_NAME = r"(?:(?<![a-z])(?:paddle){1,2}(?:[-_][gc]pu)?(?![a-z])|飞桨)(?: version|的?版本)?[ =]{0,2}"
_RELEASE = r"v?[1-9]\.\d{1,2}(?:\.\d{1,2})?(?!\.?\d)"
# The words that lead to the new release: `upgraded Paddle from 2.6.2 to `, `从2.6.2升级到`,
# `paddle 2.6.2 -> ` or `updated to `.
_IN_ENGLISH = (
    rf"\b(?:upgrad|updat|bump|migrat|mov|switch|replac)[a-z]* (?:{_NAME})?(?:from )?(?:{_NAME})?"
    rf"{_RELEASE} (?:to|with) |\b(?:upgrad|updat)[a-z]+ (?:{_NAME})?to "
)
_IN_CHINESE = rf"(?:{_NAME})?(?:[从由] ?(?:{_NAME})?{_RELEASE} ?)?升级[为到至] ?"
_WITH_ARROW = rf"(?:{_NAME}|\((?=\d\.\d\.\d)){_RELEASE} ?(?:[-=]>|→) ?"
_FURTHER = rf"(?:,? (?:and )?then to | ?(?:[-=]>|→) ?){_RELEASE}"  # ` and then to 3.3.1`
_UPGRADE = re.compile(
    rf"(?:{_IN_ENGLISH}|{_IN_CHINESE}|{_WITH_ARROW})(?:{_NAME})?{_RELEASE}(?:{_FURTHER}){{0,3}}",
    _FLAGS,
)
# The start of a clause about an upgrade that is advised, planned or impossible.
_NOT_MADE = re.compile(
    r"""
    (?: \b(?:would|will|should|could|can|cannot|unable|please|if|before|without)\b
      | \b(?:plan[a-z]*|want|going|need|have)[ ]to\b
      | 请 | 建议 | 是否 | 要不要 | 需要 | 没法 | 无法 | 不能 | 打算 | 计划 | 准备 | 如果
    ) [^,.;。!?]{0,20} $
    """,
    _FLAGS | re.VERBOSE,
)
# Words which say that the bug went away. "A fixed seed" and "怎么解决" (how to solve) do not.
_CURED = re.compile(
    r"""
    \b(?:fixes|fixed[ ](?:it|this|that|the|my)|(?:is|was|got)[ ](?:now[ ])?(?:fixed|gone))\b
    | \b(?:(?:re)?solve[sd]|went[ ]away|helped)\b
    | \b(?:it|everything)[ ](?:works|worked|is[ ]fine)\b (?![ ](?:fine[ ])?(?:on|in|with|before))
    | 解决了 | 已解决 | 得到解决 | (?:问题|报错|错误)就?消失
    | (?:就|后|恢复)(?:好了|正常|可以了|不报错|没问题)
    """,
    _FLAGS | re.VERBOSE,
)
# A return to the old release. A cure that is told after it is not the upgrade's.
_GOING_BACK = re.compile(
    r"\b(?:back\b|rollback|downgrad|revert)|[回退降换]回|回退|降[级到]", _FLAGS
)
# How the numbers of Paddle's releases start.
_PADDLE_SERIES = re.compile(r"v?(?:1\.[5-8]|2\.[0-6]|3\.[0-4])\b", _FLAGS)
# Packages that reports mention, and whose versions look like Paddle's.
OTHER_PACKAGE = re.compile(
    r"""
    (?<![a-z])
    (?: paddle(?!paddle)[a-z2]+ | (?:py)?torch | keras | tensorflow | transformers | onnx | numpy
      | scipy | pandas | matplotlib | protobuf | opencv | visualdl | fastdeploy )
    """,
    _FLAGS | re.VERBOSE,
)
# A word right before an upgrade that says what was upgraded: `mylib升级到` or `mylib was upgraded`.
_OTHER_SUBJECT = re.compile(
    r"(?<![\w-])(?!(?:paddle|[gc]pu|pip|conda|it)\b)[a-z][a-z_-]{1,30}(?: was |的?版本)?$", _FLAGS
)


def simplify_upgrades(line: str) -> str:
    """Rewrite each upgrade in a line as `upgraded to 3.3.1`, or remove it if it leaves a doubt."""
    return _UPGRADE.sub(_simplified, line)


def _simplified(upgrade: re.Match[str]) -> str:
    before = upgrade.string[max(0, upgrade.start() - _CONTEXT) : upgrade.start()]
    after = upgrade.string[upgrade.end() : upgrade.end() + _CONTEXT]
    releases = re.findall(_RELEASE, upgrade[0], _FLAGS)
    name = "paddle " if re.search(_NAME, upgrade[0], _FLAGS) else ""
    is_of_another_package = not name and (
        OTHER_PACKAGE.search(f"{before} {after}")
        or _OTHER_SUBJECT.search(before)
        or not all(map(_PADDLE_SERIES.match, releases))
    )
    is_downgrade = version_key(releases[-1]) < version_key(releases[0])
    is_cure = _CURED.search(f"{before} {_GOING_BACK.split(after)[0]}")
    if is_of_another_package or is_downgrade or is_cure or _NOT_MADE.search(before):
        return " ; "
    return f" upgraded to {name}{releases[-1]}"
