"""A report cut into its blocks of code, fenced or not."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from paddle_matrix.analysis.extraction.lines import Kind, bare, read_statement, starts_statement
from paddle_matrix.analysis.tracebacks import PLAIN_PUNCTUATION
from paddle_matrix.config.source import parse
from paddle_matrix.text import one_line, printable

_FENCE = re.compile(r"(?:^|(?<=[\s>:：]))(`{3,20}|~{3,20}) ?([\w+-]{0,20})\s*$")
_QUOTE = re.compile(r"^(?:>(?!>>) ?){1,6}")
_PROMPT = re.compile(r"^\s{0,8}(?:>>>|\.\.\.:?|In \[\d{0,5}\]:)(?: |$)")
_INTRODUCED = re.compile(r"^[^#\"'=(]{1,200}?[:：] ?(?=import \w|from [\w.]{1,80} import )")
_INLINE_CODE = re.compile(r"^(\s*)`{1,3}([^`]*)`{0,3}\s*$")
_NOT_PYTHON = {
    "bash",
    "sh",
    "shell",
    "console",
    "cmd",
    "bat",
    "powershell",
    "cpp",
    "c",
    "c++",
    "cu",
}
_NOT_PYTHON |= {"yaml", "yml", "json", "diff", "dockerfile", "cmake", "ini", "toml"}
_FRAME = re.compile(r'\s*(?:File "|\S{1,300}\.py:\d+: \w{0,40}Warning)')
_NOTEBOOK_LINE = re.compile(r"\s*(?:-{1,6}> ?)?\d{1,6} ")
_MAX_LINE = 10_000
_MAX_STATEMENT_LINES = 500
_BLANKS = {0xA0: " ", 0x3000: "  ", 0x2002: " ", 0x2003: " ", 0x200B: None, 0xFEFF: None}

Numbered = tuple[int, str]


class Unrecoverable(Exception):
    """The code cannot be had without guessing."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


@dataclass
class Block:
    lines: list[Numbered] = field(default_factory=list)
    repaired: set[int] = field(default_factory=set)

    @property
    def text(self) -> str:
        return "\n".join(line for _, line in self.lines)


def find_blocks(text: str) -> list[Block]:
    lines = [_QUOTE.sub("", line) for line in printable(text).translate(_BLANKS).split("\n")]
    blocks: list[Block] = []
    for language, region in _regions(list(enumerate(lines, 1))):
        if language not in _NOT_PYTHON:
            blocks += _whole(region, language) or _Scanner(_unwrapped(region), language).blocks()
    return blocks


def _regions(lines: Sequence[Numbered]) -> Iterator[tuple[str | None, list[Numbered]]]:
    """Stretches with their fence's language: "" if it names none, and None outside fences."""
    language, fence, region = None, "", list[Numbered]()
    for number, line in lines:
        match = _FENCE.search(line[-60:]) if "```" in line or "~~~" in line else None
        if match and not fence and line.count(match[1]) == 1:
            yield language, region
            language, fence, region = match[2].lower(), match[1], []
        elif fence and line.rstrip().endswith(fence):
            yield language, [*region, (number, line.rstrip().rstrip(fence[0]))]
            language, fence, region = None, "", []
        else:
            region.append((number, line))
    yield language, region


def _whole(region: list[Numbered], language: str | None) -> list[Block]:
    """A fenced block that parses is taken as it stands, unless it is output that happens to."""
    block = Block(dedented(region))
    if language is None or not block.text.strip():
        return []
    try:
        parse(block.text)
    except SyntaxError:
        return []
    starts = (line for _, line in block.lines if starts_statement(line))
    return [block] if any(read_statement(line)[0] is not Kind.PROSE for line in starts) else []


def dedented(lines: list[Numbered]) -> list[Numbered]:
    """Without the indentation of the first statement, if all statements have that much."""
    code = [line for _, line in lines if line.strip() and not line.lstrip().startswith("#")]
    margin = code[0][: len(code[0]) - len(code[0].lstrip())] if code else ""
    if not all(line.startswith(margin) for line in code):
        return lines
    return [(number, line.removeprefix(margin)) for number, line in lines]


def _unwrapped(region: list[Numbered]) -> list[Numbered]:
    """Without prompts, stray backticks, HTML entities, and the words that introduce the code."""
    prompted = any(line.lstrip().startswith(">>> ") for _, line in region)
    lines = []
    for number, line in region:
        if prompted and not _PROMPT.match(line):
            continue  # what the interpreter answered
        if len(line) > _MAX_LINE:
            if starts_statement(line[:200]):
                raise Unrecoverable(number, f"it is longer than {_MAX_LINE:,} characters")
            continue
        line = _INTRODUCED.sub("", _PROMPT.sub("", line))
        if "`" in line and not _is_quoted_name(line):
            line = _INLINE_CODE.sub(r"\1\2", line)
            line = line.rstrip().removesuffix("`") if line.count("`") == 1 else line
        lines.append(
            (number, html.unescape(line) if re.search("&(gt|lt|quot|amp);", line) else line)
        )
    return lines


def _is_quoted_name(line: str) -> bool:
    return not starts_statement(line.strip().strip("`"))


class _Scanner:
    """Walks through mixed text. Prose ends a block; blank lines and comments do not."""

    def __init__(self, lines: list[Numbered], language: str | None) -> None:
        self._lines = lines
        self._is_python = bool(language and language.startswith("py"))
        self._found = [Block()]
        self._between: list[Numbered] = []  # blank lines and comments since the last statement

    def blocks(self) -> list[Block]:
        position = 0
        while position < len(self._lines):
            position = self._step(position)
        return [block for block in self._found if block.lines]

    def _step(self, position: int) -> int:
        number, line = self._lines[position]
        stripped, block = line.strip(), self._found[-1]
        if not stripped or stripped[0] in "#＃":
            self._between.append((number, line.replace("＃", "#", 1)))
            return position + 1
        if _FRAME.match(line):  # a traceback's frame, and the line of code that it quotes
            self._end_block()
            quoted = self._lines[position + 1 : position + 2]
            return position + (1 if quoted and _FRAME.match(quoted[0][1]) else 2)
        if stripped in ("...", "…", "……", "......") and block.lines:
            raise Unrecoverable(number, "part of the code is left out there")
        inside = bool(block.lines) and (line[0].isspace() or stripped.startswith(('"""', "'''")))
        if _NOTEBOOK_LINE.match(line) or not (starts_statement(line) or inside):
            if not stripped.startswith(("%", "!")):  # a notebook's commands do not end its code
                self._end_block()
            return position + 1
        return self._statement(position)

    def _statement(self, position: int) -> int:
        end = self._logical_end(position)
        lines = self._lines[position:end]
        (number, first), block = lines[0], self._found[-1]
        original = "\n".join(line for _, line in lines)
        kind, text = read_statement(original)
        if kind is Kind.CODE:
            block.lines += self._between * bool(block.lines)
            block.lines += zip((n for n, _ in lines), text.split("\n"), strict=True)
            block.repaired.update([number] * (text != original))
            self._between = []
            return end
        # Something that starts like a statement, amid code, cannot be dropped as a remark.
        amid_code = bool(block.lines) and not self._between and self._is_dotted_call(first)
        meant_as_code = kind is Kind.BROKEN and starts_statement(first)
        if amid_code or (
            meant_as_code and (block.lines or self._is_python or _is_clearly_code(first))
        ):
            raise Unrecoverable(
                number,
                f"`{one_line(first, 60)}` is not valid Python: lines are run together or cut",
            )
        self._end_block()
        return position + 1

    def _logical_end(self, start: int) -> int:
        """Where the brackets, quotes and backslashes that a line opens are closed."""
        depth, quote = 0, ""
        for position in range(start, min(len(self._lines), start + _MAX_STATEMENT_LINES)):
            code, quote = bare(self._lines[position][1].translate(PLAIN_PUNCTUATION), quote)
            depth += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
            if depth <= 0 and not quote and not code.rstrip().endswith("\\"):
                return position + 1
            if not code.isascii():
                break
        return start + 1

    @staticmethod
    def _is_dotted_call(line: str) -> bool:
        return bool(re.match(r"\s*[a-z_]\w{0,80}(\.\w{1,80}){1,9}\(", line, re.ASCII))

    def _end_block(self) -> None:
        self._between = []
        if self._found[-1].lines:
            self._found.append(Block())


def _is_clearly_code(line: str) -> bool:
    return bool(re.match(r"\s*(import |from |def |class |with \w+\.|\w+ ?= ?[\w.]+\()", line[:300]))
