"""Scripts and scenario folders, found and read."""

import ast
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, ClassVar, Self

from paddle_matrix.axes import Axis
from paddle_matrix.config.header import Header, find_block, parse_header
from paddle_matrix.config.projects import Invocation
from paddle_matrix.errors import InputError
from paddle_matrix.scripts.companions import holds_results
from paddle_matrix.scripts.data import DataFolder
from paddle_matrix.scripts.discovery import discover
from paddle_matrix.scripts.program import Program
from paddle_matrix.scripts.source import (
    assumes_static_mode,
    imports_of,
    is_idle,
    opening_imports,
    parse_or_empty,
    read_source,
    uncalled_functions,
)
from paddle_matrix.secrets.masking import Mask
from paddle_matrix.text import listed, printable_name, spelled_out
from paddle_matrix.vocabulary import WORKAROUND, ScriptName

REPRO = "repro.py"
_NOT_SCRIPTS = ("noxfile.py", "setup.py", "conftest.py")
_MAX_DEPTH = 3


class NoScript(InputError):
    """A file holds no Python to run. The search of a folder passes it by."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Script(Program):
    """A program that has a file, and a row in the results."""

    chooses_its_runs: ClassVar[bool] = False  # it is planned, and its input then runs others

    name: ScriptName
    path: Path
    given_as: Path  # what to pass to `run` to run it again
    modules: frozenset[Path]  # the companions that it imports
    uses_fluid: bool  # the API of Paddle 1.x
    uncalled: tuple[str, ...]  # a `main` or tests that it defines and never calls
    is_idle: bool  # it has `uncalled` functions, and does or checks nothing without them
    invocation: Invocation | None = None  # if the command line has added anything to it

    @property
    def typed_path(self) -> str:
        """`given_as`, from the current folder if it lies below that, so it suits any checkout."""
        path, here = self.given_as, Path.cwd()
        shortest = path.relative_to(here) if path.is_relative_to(here) else path
        return spelled_out(shortest.as_posix())

    @property
    def stands_for_a_bug(self) -> bool:
        return bool(self.header.reported or self.header.expect)

    @property
    def reported_release(self) -> str | None:
        """The release on which someone has seen it fail. It runs there as well."""
        return None

    @property
    def own_values(self) -> Mapping[Axis, str]:
        """The Python, packages and variables that it runs with, where no option says otherwise."""
        return self.header.environment.values

    @property
    def remarks(self) -> Sequence[str]:
        """What the user is told before it runs, of how that differs from what its file says."""
        return ()

    def public_texts(self) -> Iterator[str]:
        """What reports show of it in any case, so that a value in there is no secret."""
        yield str(self.given_as)
        yield self.header.model_dump_json(exclude_defaults=True)

    def masked(self, mask: Mask) -> Self:
        """The same, without hidden values in what its runs are compared with."""
        return self

    def stored_fields(self, mask: Mask) -> dict[str, Any]:
        """Its name, and the fields of `ScriptInfo` that only its kind has."""
        return self.name._asdict()

    def with_common_versions(self, resolved: Iterable[Mapping[str, str]]) -> Self:
        """The same, with `preferred_pins` on what its environments would otherwise differ in."""
        return self


# For each further suffix, what reads such a file, as `_read_script` does a script.
Readers = Mapping[str, Callable[[Path, ScriptName, Path, Sequence[DataFolder]], Script]]


def find_scripts(
    paths: Iterable[Path], data: Sequence[DataFolder] = (), others: Readers | None = None
) -> list[Script]:
    """The scripts that these files and folders hold, by name. `data` is never copied with one."""
    scripts: dict[ScriptName, Script] = {}
    readers = {".py": _read_script, **(others or {})}
    for script in (script for path in paths for script in _scripts_at(path, data, readers)):
        known = scripts.setdefault(script.name, script)
        if not known.path.samefile(script.path):
            raise InputError(
                f"{known.path} and {script.path} would both be called `{script.name}` in the "
                "results. Rename one, or run them with different `--out` folders."
            )
    return sorted(scripts.values(), key=lambda script: script.name.order)


def select_scripts(scripts: Sequence[Script], patterns: Sequence[str]) -> list[Script]:
    """Those whose `scenario/variant` contains one of the patterns, which may hold wildcards."""
    if not patterns:
        return list(scripts)
    chosen = [
        script
        for script in scripts
        if any(fnmatchcase("/".join(script.name).lower(), f"*{p.lower()}*") for p in patterns)
    ]
    if not chosen:
        names = list(dict.fromkeys(script.name.scenario for script in scripts))
        raise InputError(
            f"-k {listed(patterns, 'or')} selects nothing. Try {listed(names[:8], 'or')}."
        )
    return chosen


def _scripts_at(path: Path, data: Sequence[DataFolder], readers: Readers) -> list[Script]:
    if path.is_dir():
        if scripts := list(_scripts_in(path, _MAX_DEPTH, data, readers)):
            return scripts
        raise InputError(f"The folder {path} holds no script. Put a {REPRO} in it.")
    if not path.exists():
        raise InputError(
            f"{path} does not exist. Give a script, a scenario folder or a bug report."
        )
    read = readers.get(path.suffix.lower() or ".py")
    if not (read and path.is_file()):
        raise InputError(
            f"{path} is neither a script ({', '.join(readers)}) nor a bug report (.md, .txt). Save "
            "it as one of those. For a log, use `paddle-matrix explain`."
        )
    name = _folder_name(path.parent) if _is_repro(path, readers) else printable_name(path.stem)
    return [read(path, ScriptName(name), path, data)]


def _is_repro(path: Path, readers: Readers) -> bool:
    return path.suffix in readers and path.stem == Path(REPRO).stem


def _scripts_in(
    folder: Path, depth: int, data: Sequence[DataFolder], readers: Readers
) -> Iterator[Script]:
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "_")))
    files = _files_to_run(entries, readers)
    is_scenario = any(_is_repro(path, readers) for path in files)
    scripts = []
    for path in files:
        read, stem = readers[path.suffix], printable_name(path.stem)
        name = ScriptName(_folder_name(folder), stem) if is_scenario else ScriptName(stem)
        with suppress(NoScript):
            scripts.append(read(path, name, folder if is_scenario else path, data))
    helpers = {module for script in scripts for module in script.modules}
    for script in scripts:
        if script.path not in helpers or script.path.name.startswith((REPRO, WORKAROUND)):
            yield script
    if not is_scenario and depth:
        for entry in _folders_to_search(entries, helpers):
            yield from _scripts_in(entry, depth - 1, data, readers)


def _files_to_run(entries: Iterable[Path], readers: Readers) -> list[Path]:
    """A file of another kind gives way to a script of its name, and to a repro.py."""
    files = [p for p in entries if p.suffix in readers and p.is_file()]
    names = {path.name for path in files}

    def gives_way(path: Path) -> bool:
        is_aside = REPRO in names and not path.name.startswith(WORKAROUND)
        return path.suffix != ".py" and (is_aside or f"{path.stem}.py" in names)

    return [path for path in files if path.name not in _NOT_SCRIPTS and not gives_way(path)]


def _folders_to_search(entries: Iterable[Path], helpers: Iterable[Path]) -> Iterator[Path]:
    """The folders among `entries` that hold no modules of a script and are not generated."""
    used = {parent for module in helpers for parent in module.parents}
    for entry in entries:
        is_generated = holds_results(entry) or os.path.exists(entry / "pyvenv.cfg")
        if entry.is_dir() and entry not in used and not is_generated:
            yield entry


def _read_script(
    path: Path, name: ScriptName, given_as: Path, data: Sequence[DataFolder]
) -> Script:
    return script_from(*read_source(path), path, name, given_as, data=data)


def script_from(
    source: bytes,
    text: str,
    path: Path,
    name: ScriptName,
    given_as: Path,
    header: Header | None = None,
    data: Sequence[DataFolder] = (),
) -> Script:
    """The script with this content, as if it were saved at `path`. `header` replaces its own."""
    header = header or parse_header(text, path)
    lines = text.split("\n")
    if block := find_block(lines, path):
        del lines[block.start : block.end + 1]
    tree = parse_or_empty(text)
    companions, by_path = discover(path, tree, header, data)
    trees = list(by_path.values())
    uncalled = uncalled_functions(tree)
    return Script(
        name=name,
        path=path,
        file_name=path.name,
        given_as=given_as,
        source=source,
        code="\n".join(lines).strip(),
        header=header,
        companions=companions.collected(),
        left_out=tuple(sorted(companions.left_out.items())),
        is_executable=os.access(path, os.X_OK),
        modules=frozenset(by_path) - {path},
        opening_imports=opening_imports(tree),
        assumes_static_mode=assumes_static_mode(trees),
        uses_fluid=_uses_fluid(text, trees),
        uncalled=uncalled,
        is_idle=is_idle(tree, uncalled),
    )


def _uses_fluid(text: str, trees: Sequence[ast.Module]) -> bool:
    if not trees[0].body:  # it does not parse here
        return "fluid" in text
    return any(
        getattr(node, "attr", None) == "fluid"
        or any("fluid" in module.split(".") for module in imports_of(node))
        for tree in trees
        for node in ast.walk(tree)
    )


def _folder_name(folder: Path) -> str:
    name = folder.resolve().name if folder.name in ("", "..") else folder.name
    return printable_name(name) or "repro"
