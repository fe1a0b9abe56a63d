"""Short names for the files and the environments of one subject's loads."""

import posixpath
from collections.abc import Sequence

from paddle_matrix.axes import ColumnLabels
from paddle_matrix.results.compat import Pair
from paddle_matrix.text import one_line

_LONGEST_NAME, _LONGEST_FOLDER = 60, 10


class Names:
    """Names that say only what tells the loads apart.

    Attributes:
        environments: Each name by its id: the release alone, unless something else varies.
        folder: A long start that the names of several files share. It is left out of them.
    """

    def __init__(self, labels: ColumnLabels, pairs: Sequence[Pair]) -> None:
        varies = len(set(map(labels.setup, labels.columns))) > 1
        self.environments = {c.id: labels.name(c) if varies else c.paddle for c in labels.columns}
        files = {pair.file for pair in pairs if pair.file}
        start = posixpath.commonpath(list(map(posixpath.dirname, files))) if len(files) > 1 else ""
        self.folder = f"{start}/" if len(start) > _LONGEST_FOLDER else ""

    def environment(self, pair: Pair) -> str:
        return self.environments[pair.environment]

    def file(self, name: str | None) -> str:
        text = one_line((name or "what it reads").removeprefix(self.folder), 1000)
        return text if len(text) <= _LONGEST_NAME else f"…{text[1 - _LONGEST_NAME :]}"
