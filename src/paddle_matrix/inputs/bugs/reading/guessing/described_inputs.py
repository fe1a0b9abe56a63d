"""Makes the inputs that a report describes by their shape and dtype, and does not give."""

import math
import re
from collections.abc import Iterator, Sequence

from paddle_matrix.inputs.bugs.reading.extraction.scanner import CodeBlock
from paddle_matrix.logs.cleaning import PLAIN_PUNCTUATION

_SHAPE = re.compile(r"[\[(] ?(\d{1,7}(?: ?, ?\d{1,7}){0,7}),? ?[\])]")
_DTYPE = re.compile(r"(?<![a-z])(?:b?float(?:16|32|64)|u?int(?:8|16|32|64)|complex(?:64|128)|bool)")
_SPEAKS_OF_LAYOUT = re.compile(rf"shape|size|形状|维度|{_DTYPE.pattern}", re.IGNORECASE)
_MAX_ELEMENTS = 50_000_000


def described_inputs(lines: Sequence[str], blocks: Sequence[CodeBlock]) -> Iterator[str]:
    """Yield an assignment of ones for each name that the code lacks, if its shape is given."""
    bound = {name for block in blocks for name in block.usage.binds}
    lacking = {name for block in blocks for name in block.usage.undefined} - bound
    code = {number: line for block in blocks for number, line in block.code}
    words = [
        (line.partition("#")[2] if number in code else line).translate(PLAIN_PUNCTUATION)
        for number, line in enumerate(lines, 1)
    ]
    for name in sorted(lacking):
        mention = re.compile(rf"(?<![\w.]){re.escape(name)}\b(.{{0,100}})", re.ASCII)
        said = [match[1] for line in words for match in mention.finditer(line)]
        shapes = (_SHAPE.search(text) for text in said if _SPEAKS_OF_LAYOUT.search(text))
        if not (found := next(filter(None, shapes), None)):
            continue
        shape = [int(size) for size in found[1].split(",")]
        dtype = next((m[0] for text in said if (m := _DTYPE.search(text))), "float32")
        is_array = any(f"to_tensor({name}" in line for line in code.values())
        if math.prod(shape) <= _MAX_ELEMENTS:
            yield f'{name} = {"np" if is_array else "paddle"}.ones({shape}, dtype="{dtype}")'
