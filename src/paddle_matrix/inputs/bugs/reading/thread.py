"""Tells the opening post of a pasted thread from the comments beneath it."""

import re
from dataclasses import astuple, dataclass

from paddle_matrix.text import one_line
from paddle_matrix.vocabulary import Language

_USER = r"\**@?(?P<user>[\w-]{1,39}(?:\[bot\])?)\**"
_WHEN = r"(?:(?: on | \d| last | yesterday|:).{0,60})?"
# The line above a post, as an export, GitHub's page and `gh issue view` write it.
_POST_HEADERS = (
    re.compile(rf"{_USER} · (?P<kind>description|comment|review)\b.{{0,40}}"),
    re.compile(rf"(?:#+ )?{_USER} (?P<kind>opened|commented)(?: this issue)?{_WHEN}"),
    re.compile(r"(?P<kind>author):\t(?P<user>[\w-]{1,39})"),
    re.compile(rf"(?:#+ |-+ )?(?P<kind>Comment|Reply) (?:by|from) {_USER}.{{0,40}}"),
)
_FIRST_POSTS = ("description", "opened")
_LATER_POSTS = ("comment", "review", "Comment", "Reply")
_LINES_ABOVE_A_POST = 8  # its title, its state and its labels
# A fenced block is matched too, so that what looks like a comment inside it can be kept.
_HTML_COMMENT = re.compile(
    r"^(?P<fence>`{3,9}|~{3,9})[^\n`]*\n.*?^(?P=fence)|<!--(?:(?!<!--).)*?-->",
    re.DOTALL | re.MULTILINE,
)
# What Paddle's templates write, in two languages whichever the reporter uses.
_TEMPLATE = re.compile(
    r"""
    (?: bug描述[ ]Describe[ ]the[ ]Bug | 其他补充信息[ ]Additional[ ]Supplementary[ ]Information
      | 请提出你的问题[ ]Please[ ]ask[ ]your[ ]question | 问题描述[ ]Issue[ ]Description
      | 版本&环境信息[ ]Version[ ]&[ ]Environment[ ]Information | 需求描述[ ]Feature[ ]Description
      | 导入所有必要的库。 | 最小可复现代码。
      | 带有完整回溯的报错信息。(?:如果报错信息很长，可以截取关键部分。)?
    )
    """,
    re.VERBOSE,
)
_CHINESE = re.compile(r"[\u4e00-\u9fff]")
_MAX_TITLE = 120
_LEAST_CHINESE = 6  # characters; fewer may be a folder's name


@dataclass(frozen=True)
class Thread:
    """Three views of a report. Each has all its lines, with those that it leaves out blank."""

    opening: str
    reporters: str  # the opening post, and its author's comments
    whole: str

    def followed_by(self, lines: list[str]) -> "Thread":
        """The thread with more lines of the opening post, such as those of an attached log."""
        return Thread(*("\n".join([view, *lines]) for view in astuple(self)))

    @property
    def language(self) -> Language:
        return "zh" if len(_CHINESE.findall(self.opening)) >= _LEAST_CHINESE else "en"

    @property
    def title(self) -> str | None:
        first = self.opening.lstrip().partition("\n")[0]
        return one_line(first.removeprefix("# "), _MAX_TITLE) if first.startswith("# ") else None


def read_thread(text: str) -> Thread:
    """Split a report by its authors, less HTML comments and the template's own words."""
    text = _HTML_COMMENT.sub(lambda m: m[0] if m["fence"] else "\n" * m[0].count("\n"), text)
    lines = _TEMPLATE.sub("", text).split("\n")
    opening, reporters = list(lines), list(lines)
    reporter, author, is_opening, written = None, None, True, 0
    for index, line in ((index, line) for index, line in enumerate(lines) if line):
        if header := next(filter(None, (p.fullmatch(line.strip()) for p in _POST_HEADERS)), None):
            author = header["user"]
            is_near_top = written <= _LINES_ABOVE_A_POST and header["kind"] not in _LATER_POSTS
            may_open = is_near_top or header["kind"] in _FIRST_POSTS
            if is_opening and reporter is None and may_open:
                reporter = author
            else:
                is_opening = False
            lines[index] = opening[index] = reporters[index] = ""
        elif not is_opening:
            opening[index] = ""
            reporters[index] = line if author == reporter else ""
        # Code stands only within a post, so a header after it starts the next.
        is_title = not written and line.startswith(("# ", "title:\t"))
        is_code = ("import " in line or "```" in line) and not is_title
        if line.strip():
            written += _LINES_ABOVE_A_POST + 1 if is_code else 1
    return Thread(*("\n".join(view) for view in (opening, reporters, lines)))
