"""Jupyter notebooks, each run as one Python file that is made of its cells.

Start reading at `notebook_script`. `document` reads the file, and `translation` makes Python of it,
with `magics` and `shell_lines`. What that Python needs while it runs is in `kernel`.
"""

from collections.abc import Sequence
from pathlib import Path

from paddle_matrix.scripts.data import DataFolder
from paddle_matrix.scripts.notebook_cells import NOTEBOOK
from paddle_matrix.scripts.script import Readers, Script
from paddle_matrix.vocabulary import ScriptName


def _read(path: Path, name: ScriptName, given_as: Path, data: Sequence[DataFolder]) -> Script:
    from paddle_matrix.inputs.notebooks.notebook_script import read_notebook  # slow to import

    return read_notebook(path, name, given_as, data)


READERS: Readers = {NOTEBOOK: _read}  # for `find_scripts`
