"""Programs that are made up on the spot."""

import hashlib
from pathlib import Path

from paddle_matrix.scripts.companions import Companion
from paddle_matrix.scripts.program import Program
from paddle_matrix.scripts.source import (
    as_utf8,
    assumes_static_mode,
    opening_imports,
    parse_or_empty,
)


def program_from(text, files=None):
    """`files` are put beside it."""
    tree = parse_or_empty(text)
    return Program(
        file_name="program.py",
        source=as_utf8(text),
        code=text,
        companions=tuple(
            Companion(name, Path(name), hashlib.sha256(data).hexdigest(), data)
            for name, data in (files or {}).items()
        ),
        opening_imports=opening_imports(tree),
        assumes_static_mode=assumes_static_mode([tree]),
    )
