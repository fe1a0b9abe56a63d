"""A notebook, in the form of a script that runs in the notebook's folder."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from paddle_matrix.config.header import Header, find_block, parse_header
from paddle_matrix.inputs.notebooks.document import NotebookCell, read_document
from paddle_matrix.inputs.notebooks.installs import installed_by, latest_of
from paddle_matrix.inputs.notebooks.notebook_input import remarks_on
from paddle_matrix.inputs.notebooks.translation import translate
from paddle_matrix.inputs.usual_packages import usual_packages
from paddle_matrix.results.model import NotebookInfo
from paddle_matrix.scripts.companions import is_inside
from paddle_matrix.scripts.data import DataFolder
from paddle_matrix.scripts.script import NoScript, Script, script_from
from paddle_matrix.scripts.source import parse_or_empty, read_source
from paddle_matrix.secrets.masking import Mask
from paddle_matrix.vocabulary import ScriptName


@dataclass(frozen=True, eq=False, kw_only=True)
class Notebook(Script):
    """Its `source` is the Python of its cells, under the notebook's own `file_name`."""

    info: NotebookInfo

    @property
    def remarks(self) -> Sequence[str]:
        return remarks_on(self.info)

    def stored_fields(self, mask: Mask) -> dict[str, Any]:
        return super().stored_fields(mask) | {"notebook": mask(self.info)}


def read_notebook(
    path: Path, name: ScriptName, given_as: Path, data: Sequence[DataFolder]
) -> Notebook:
    cells = read_document(path).code
    if not cells:
        raise NoScript(f"{path} has no cell with code, so there is nothing to run.")
    made, header = translate(cells, path), _header(cells, path)
    # It is inspected without the kernel, and with the files that its shell lines name.
    inspected = "\n".join([made.code, *_naming(made.needs.paths, path.parent)])
    script = script_from(b"", inspected, path, name, given_as, header, data)
    requirements = installed_by(made, path)
    asked = [*header.dependencies, *latest_of(made, requirements.wanted)]
    supplied = _supplied(script, made.code, asked)
    info = NotebookInfo(
        set_aside=tuple(sorted(requirements.on_paddle)),
        not_installed=tuple(sorted(requirements.not_installed)),
        supplied=tuple(supplied),
        skipped=tuple(sorted(set(made.needs.skipped))),
        uses_studio_home=made.uses_studio_home,
    )
    lines = made.code.split("\n")
    if block := find_block(lines, path):
        del lines[block.start : block.end + 1]
    script = replace(
        script,
        source=f"{made.source}{made.cells.as_comment()}\n".encode(),
        code="\n".join(lines).strip(),
        header=header.revised(dependencies=tuple(sorted({*asked, *supplied}))),
        has_requirements=bool(requirements.wanted),
        is_executable=False,
    )
    return Notebook(**vars(script), info=info)


def _header(cells: Sequence[NotebookCell], path: Path) -> Header:
    """The header that one of the cells has, as a script would."""
    headers = (parse_header(cell.text, Path(f"{path}, cell {cell.number}")) for cell in cells)
    return next((header for header in headers if header != Header()), Header())


def _naming(paths: Iterable[str], folder: Path) -> Iterator[str]:
    """Python that names those of the words which are files, and imports those which are code."""
    for word in dict.fromkeys(filter(is_inside, paths)):
        module = word.removesuffix(".py").replace("/", ".")
        files = (word, *(module.replace(".", "/") + end for end in (".py", "/__main__.py")))
        for file in (file for file in files if os.path.isfile(folder / file)):
            yield repr(file)
            if file.endswith(".py") and all(map(str.isidentifier, module.split("."))):
                yield f"__import__({file.removesuffix('.py').replace('/', '.')!r})"


def _supplied(script: Script, code: str, asked: Iterable[str]) -> list[str]:
    """The packages that a notebook takes for granted, since AI Studio has them."""
    texts = [code, *(read_source(module)[1] for module in script.modules)]
    own = {Path(part).stem for file in script.companions for part in Path(file.name).parts}
    return usual_packages(map(parse_or_empty, texts), asked, own)
