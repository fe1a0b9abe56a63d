"""Works out, without running a script, which of the files beside it it needs."""

import ast
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from paddle_matrix.config.header import Header
from paddle_matrix.errors import InputError
from paddle_matrix.scripts import file_names
from paddle_matrix.scripts.companions import NEVER_LOCAL, Companions, is_inside
from paddle_matrix.scripts.source import imports_of, nodes_of, parse_or_empty
from paddle_matrix.text import one_line

_MODEL_ENDINGS = (".pdmodel", ".pdiparams", ".pdparams")
# The files that may name others, and how much of them is read to find out.
_TEXT_DATA = {".cfg", ".conf", ".csv", ".ini", ".json", ".jsonl", ".list", ".lst", ".py", ".sh"}
_TEXT_DATA |= {".toml", ".tsv", ".txt", ".yaml", ".yml"}
_MAX_DATA_READ = 2 << 20


def discover(
    script: Path, tree: ast.Module, header: Header
) -> tuple[Companions, Mapping[Path, ast.Module]]:
    """What goes with a script, and the syntax trees of the script and of its own modules."""
    found = Companions(script)
    trees = _add_imported(found, script, tree)
    patterns = file_names.patterns_in_arguments(header.arguments).union(
        *(file_names.patterns_in(module, script.stem) for module in trees.values())
    )
    for pattern in sorted(patterns):
        _add_mentioned(found, script.parent, pattern)
    for pattern in header.files:
        if not (is_inside(pattern) and found.add_matches(pattern)):
            raise InputError(
                f"{script}: `files` lists `{one_line(pattern, 80)}`, which matches "
                "nothing in the script's folder. Put it there, and not under a hidden name."
            )
    with found.if_it_fits():  # a word of a vocabulary may happen to name a huge folder
        _add_named_in_data(found, script.parent, set(trees))
    return found, trees


def _add_imported(found: Companions, script: Path, tree: ast.Module) -> dict[Path, ast.Module]:
    """Add the modules that the script imports, and those that they do."""
    trees, pending = {script: tree}, [script]
    while pending:
        path = pending.pop()
        candidates = _import_candidates(script.parent, path, trees[path])
        for module, text in filter(None, map(found.add_module, candidates)):
            trees[module] = parse_or_empty(text)
            pending.append(module)
    return trees


def _import_candidates(folder: Path, path: Path, tree: ast.Module) -> Iterator[Path]:
    """Yield every path at which an import of this module could lie, existing or not."""
    # A script may put a folder beside it on sys.path, and then it names that folder.
    names = filter(is_inside, file_names.patterns_in(tree, path.stem))
    roots = [folder, *filter(os.path.isdir, (folder / name for name in names))]
    imported = {name for node in nodes_of(tree) for name in imports_of(node)}
    for module in imported | file_names.modules_named_in(tree):
        dots = len(module) - len(module.lstrip("."))
        parts = module[dots:].split(".")
        if not dots and parts[0] in NEVER_LOCAL:
            continue
        for root in path.parents[dots - 1 : dots] if dots else roots:
            for length in range(1, len(parts) + 1):
                stem = root.joinpath(*parts[:length])
                yield from (Path(f"{stem}.py"), stem / "__init__.py")


def _add_mentioned(found: Companions, folder: Path, pattern: str) -> None:
    """Add what a string may stand for: files, a saved model, or a file yet to be written."""
    if not is_inside(pattern):
        found.note_if_there(pattern)
    elif not (file_names.is_specific(pattern) and found.add_matches(pattern)):
        found.add_parent(pattern)
        # Paddle names the files of a saved model by their common start.
        if any(os.path.exists(folder / (pattern + ending)) for ending in _MODEL_ENDINGS):
            found.add_matches(f"{pattern}.*")


def _add_named_in_data(found: Companions, folder: Path, read: set[Path]) -> None:
    """Add what the config and list files among those found name, and so on."""
    budget = _MAX_DATA_READ
    while unread := sorted(path for path in found.paths - read if path.suffix in _TEXT_DATA):
        read.update(unread)
        entries = set(os.listdir(folder))
        for path in unread:
            if path.is_file() and (length := path.stat().st_size) <= budget:
                budget -= length
                for pattern in sorted(file_names.paths_in_data(path.read_bytes(), entries)):
                    _add_mentioned(found, folder, pattern)
