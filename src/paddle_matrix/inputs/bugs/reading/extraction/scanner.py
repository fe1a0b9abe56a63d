"""Finds the blocks of code in a report, line by line where no fence holds valid Python."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from paddle_matrix.inputs.bugs.reading.extraction import prose
from paddle_matrix.inputs.bugs.reading.extraction.logical_lines import (
    LogicalLine,
    bracket_balance,
    has_prompt,
    mask_strings,
    opens_suite,
    read_statement,
    starts_statement,
    strip_markup,
)
from paddle_matrix.inputs.bugs.reading.extraction.names import Usage, usage_in
from paddle_matrix.inputs.bugs.reading.extraction.regions import (
    IMPORT_LINE,
    NumberedLine,
    Region,
    code_lines,
    dedented,
    indentation,
    python_regions,
    text_of,
)
from paddle_matrix.scripts.source import parse
from paddle_matrix.text import one_line

LEFT_OUT = "part of the code is left out there"
_MAX_CODE = 200_000
_MAX_STATEMENTS = 25_000
# A line after which Python quotes code: `File "a.py", line 1` or `a.py:3: UserWarning`.
_FRAME = re.compile(r'\s*+(?:File ["“]|\S{1,300}\.py:\d+: \w{0,40}Warning)')
# A numbered line of a notebook's traceback: `----> 4 f(x)` or `3 x = 1`.
_NOTEBOOK_LINE = re.compile(r"\s*+(?:-{1,6}> ?)?\d{1,6} ")
# Dots that stand for omitted code: `...`, `……` or `。。。`.
_ELLIPSIS = re.compile(r"\.{3,12}|…{1,4}|。{3,12}")
_MAX_STATEMENT_LINES = 2000
# Looking for a bracket's end reads lines again. A bound on that keeps the whole scan linear.
_MAX_REREAD = 2_000_000
# Each line counts as this many more characters, so that blank lines are not free.
_COST_OF_A_LINE = 20


class Unrecoverable(Exception):
    """The code cannot be recovered without guessing. `line` is the report's line at fault."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


@dataclass(eq=False)
class CodeBlock:
    """Lines of code with no prose between them, and the names that they use.

    `repaired` holds the numbers of the lines that had to be corrected.
    """

    lines: list[NumberedLine] = field(default_factory=list)
    repaired: set[int] = field(default_factory=set)
    usage: Usage = field(default_factory=Usage)

    @property
    def code(self) -> list[NumberedLine]:
        """The lines that are neither blank nor comments."""
        return code_lines(self.lines)


def find_blocks(lines: Sequence[str]) -> list[CodeBlock]:
    """Return the report's blocks of code in order, or raise `Unrecoverable` at damaged code."""
    scanner = _Scanner()
    for region in python_regions(lines):
        scanner.scan(region)
    return [block for block in scanner.blocks if block.lines]


class _Scanner:
    """Collects blocks of code from text that mixes code, prose and output.

    Prose ends a block; blank lines and comments do not. The last of `blocks` is the one being
    filled. A `position` is an index into the current region's lines.
    """

    def __init__(self) -> None:
        self.blocks = [CodeBlock()]
        self._bound_names: set[str] = set()
        self._seen_lines: set[str] = set()
        self._size = self._reread = self._statements = 0
        self._lines: list[NumberedLine] = []
        self._typed: set[int] = set()  # the numbers of the lines that have a prompt
        self._language: str | None = None
        # The blank lines and comments since the last statement.
        self._pending_lines: list[NumberedLine] = []

    def scan(self, region: Region) -> None:
        """Add a region's code: whole if it is fenced and valid, and otherwise line by line."""
        self._language = region.language
        if region.language is not None and (tree := self._parse_fenced(region.lines)):
            self._add(region.lines, tree)
        else:
            self._lines, position = list(strip_markup(region.lines)), 0
            self._typed = {number for number, line in region.lines if has_prompt(line)}
            while position < len(self._lines):
                position = self._scan_line(position)
        self._end_block()

    def _parse_fenced(self, lines: list[NumberedLine]) -> ast.Module | None:
        """Parse a fenced block. Return None if it is not Python, or has output mixed in."""
        if not any(starts_statement(line) for _, line in lines):
            return None
        try:
            tree = parse(text_of(dedented(lines)))
        except SyntaxError:
            return None
        known = usage_in(tree).binds
        suspects = (node for node in tree.body if prose.is_output(node, known))
        return None if any(prose.is_output(node, self._bound_names) for node in suspects) else tree

    def _scan_line(self, position: int) -> int:
        """Handle the line at `position`, and return the position of the next one to handle."""
        number, line = self._lines[position]
        stripped, is_open = line.strip(), bool(self.blocks[-1].lines)
        if not stripped or stripped[0] in "#＃":
            self._pending_lines.append((number, line.replace("＃", "#", 1)))
        elif _FRAME.match(line):
            self._end_block()
            return self._after_frame(position)
        elif _ELLIPSIS.fullmatch(stripped) and is_open:
            if self._follows_code or self._precedes_code(position, skip_blanks=True):
                raise Unrecoverable(number, LEFT_OUT)
        elif stripped[0] in "%!" and stripped[1:2].isalpha():
            pass  # a notebook's commands do not end its code
        elif number in self._typed:
            return self._scan_statement(position)
        elif _NOTEBOOK_LINE.match(line) or not (is_open or starts_statement(line)):
            self._end_block()
        else:
            return self._scan_statement(position)
        return position + 1

    def _after_frame(self, position: int) -> int:
        """Return the position after the code that a traceback's frame quotes.

        That code is one line, and any more that are indented.
        """
        margin, quoted = len(indentation(self._lines[position][1])), False
        for later in range(position + 1, len(self._lines)):
            line = self._lines[later][1]
            if _FRAME.match(line) or (quoted and len(indentation(line)) <= margin):
                return later
            quoted = quoted or bool(line.strip())
        return len(self._lines)

    def _scan_statement(self, position: int) -> int:
        """Accept, skip or refuse the statement at `position`, and return the next position."""
        end = self._logical_end(position)
        lines = self._lines[position:end]
        statement = read_statement(text_of(lines))
        self._statements += 1 if statement else 0
        if self._statements > _MAX_STATEMENTS:
            raise Unrecoverable(lines[0][0], f"over {_MAX_STATEMENTS:,} of its lines read as code")
        is_typed = lines[0][0] in self._typed
        if statement and (
            is_typed
            or not prose.is_prose(statement, self._bound_names, self._nearness(lines[0][1]))
        ):
            return position + self._accept(lines, statement)
        if annotated := self._statement_with_note(position):
            return position + self._accept(lines, annotated)
        if not statement:
            self._refuse_if_code(position)
        self._end_block()
        return end if statement else position + 1

    def _accept(self, lines: list[NumberedLine], statement: LogicalLine) -> int:
        """Add a statement to the current block, and return how many lines it has."""
        number, first = lines[0]
        if prose.hides_code_in_comment(first):
            raise Unrecoverable(number, "lines are run together behind a comment sign")
        # Outside fences, only a heading may part two scripts; the second imports everything again.
        block = self.blocks[-1]
        is_import = IMPORT_LINE.match(first) and not first[0].isspace()
        restarts = is_import and first.strip() in self._seen_lines
        if restarts and self._language is None and block.usage.reads:
            self._end_block()
        repaired_lines = [(number + n, line) for n, line in enumerate(statement.text.split("\n"))]
        changed = (
            old[0] for old, new in zip(lines, repaired_lines, strict=False) if old[1] != new[1]
        )
        self.blocks[-1].repaired.update(changed)
        between = self._pending_lines if self.blocks[-1].lines else []
        self._add(between + repaired_lines, statement.tree)
        return len(repaired_lines)

    def _add(self, lines: list[NumberedLine], tree: ast.Module) -> None:
        """Append lines to the current block and record their names, within the size limit."""
        self._size += sum(len(line) + 1 for _, line in code_lines(lines))
        if self._size > _MAX_CODE:
            raise Unrecoverable(lines[0][0], f"it has over {_MAX_CODE:,} characters of code")
        block, usage = self.blocks[-1], usage_in(tree)
        block.lines += lines
        block.usage.update(usage)
        self._bound_names |= usage.binds
        self._seen_lines.update(line.strip() for _, line in lines)
        self._pending_lines = []

    def _statement_with_note(self, position: int) -> LogicalLine | None:
        """Read a line of code with a note after it, and turn the note into a comment.

        An example is `f(x) <-- fails here`. Return None if the line is more likely a sentence.
        """
        code, note = prose.split_note(self._lines[position][1])
        if not (note and self.blocks[-1].lines and starts_statement(code)):
            return None
        is_new = code.strip() not in self._seen_lines or code[0].isspace()
        amid_code = self._follows_code and self._precedes_code(position)
        if amid_code or (is_new and prose.is_brief(note)):
            return read_statement(f"{code}  # {note}")
        return None

    def _refuse_if_code(self, position: int) -> None:
        """Raise `Unrecoverable` if a line that does not parse seems to be code.

        Dropping such a line as prose would give a script that the reporter never ran.
        """
        number, line = self._lines[position]
        amid_code = self._follows_code and self._precedes_code(position)
        if starts_statement(line):
            certain = prose.is_certainly_code(line)
            in_python = bool(self.blocks[-1].lines) or (self._language or "").startswith("py")
            expected = certain or in_python or self._precedes_code(position)
            in_suite = self._nearness(line) is prose.Nearness.IN_SUITE
            broken = prose.is_run_together(line) or (certain and amid_code)
            broken |= expected and prose.looks_like_code(line, in_suite)
        else:
            broken = amid_code and prose.looks_like_code(line)
        if broken:
            raise Unrecoverable(
                number, f"`{one_line(line, 60)}` is not valid Python: lines are run together or cut"
            )

    def _nearness(self, line: str) -> prose.Nearness:
        """Return where the line stands in relation to the current block."""
        lines = self.blocks[-1].lines
        if lines and len(indentation(line)) > len(indentation(lines[0][1])):
            return prose.Nearness.IN_SUITE if self._has_suite else prose.Nearness.AFTER_CODE
        return prose.Nearness.AFTER_CODE if self._follows_code else prose.Nearness.APART

    @property
    def _has_suite(self) -> bool:
        """Whether the current block ends in an indented body, or in a line that opens one."""
        first, last = self.blocks[-1].lines[0][1], self.blocks[-1].lines[-1][1]
        return indentation(last) != indentation(first) or opens_suite(last)

    @property
    def _follows_code(self) -> bool:
        """Whether the line before the current one was code."""
        return bool(self.blocks[-1].lines) and not self._pending_lines

    def _precedes_code(self, position: int, skip_blanks: bool = False) -> bool:
        """Return whether the next line starts a statement.

        With `skip_blanks`, up to two blank lines or comments may come first.
        """
        following = self._lines[position + 1 : position + (4 if skip_blanks else 2)]
        return any(starts_statement(line) for _, line in code_lines(following)[:1])

    def _logical_end(self, start: int) -> int:
        """Return the position after the logical line that begins at `start`.

        It ends where its brackets, quotes and backslashes are closed. If they never are, it is
        taken to be a single line.
        """
        depth, quote = 0, ""
        for position in self._reading_ahead(start):
            code, quote = mask_strings(self._lines[position][1], quote)
            depth += bracket_balance(code)
            if depth <= 0 and not quote and not code.rstrip().endswith("\\"):
                return position + 1
            if not code.isascii():
                break
        return start + 1

    def _reading_ahead(self, start: int) -> Iterator[int]:
        """Yield the positions from `start` on, and count them against the limit on rereading."""
        yield start
        for position in range(start + 1, min(len(self._lines), start + _MAX_STATEMENT_LINES)):
            self._reread += len(self._lines[position][1]) + _COST_OF_A_LINE
            if self._reread > _MAX_REREAD:
                raise Unrecoverable(self._lines[start][0], "too many brackets are left open")
            yield position

    def _end_block(self) -> None:
        """Start a new block, unless the current one is still empty."""
        self._pending_lines = []
        if self.blocks[-1].lines:
            self.blocks.append(CodeBlock())
