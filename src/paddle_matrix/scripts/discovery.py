"""Works out which of the files beside a script it needs: from its source, or from its log."""

import ast
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from paddle_matrix.config.header import Header
from paddle_matrix.errors import InputError
from paddle_matrix.scripts.companions import NEVER_LOCAL, Companions, is_inside
from paddle_matrix.scripts.data import DataFolder
from paddle_matrix.scripts.source import imports_of, name_of, names_in, nodes_of, parse_or_empty
from paddle_matrix.text import one_line

_MODEL_ENDINGS = (".pdmodel", ".pdiparams", ".pdparams")
# The files that may name others, and how much of them is read to find out.
_TEXT_DATA = {".cfg", ".conf", ".csv", ".ini", ".json", ".jsonl", ".list", ".lst", ".py", ".sh"}
_TEXT_DATA |= {".toml", ".tsv", ".txt", ".yaml", ".yml"}
_MAX_DATA_READ = 2 << 20
_MAX_LENGTH = 200
_PLACEHOLDER = re.compile(r"\{[^{}]{0,40}\}|%[0-9.]{0,5}[sdif]")  # `{name}` or `%03d`
_RUN_OF_STARS = re.compile(r"\*+")  # `**` would match in every subfolder
_FILE_ENDING = re.compile(r"\.\w{1,10}$")  # `.npy`
_MODULE_NAME = re.compile(r"[^\W\d]\w*(?:\.\w+)*")  # `models.resnet`
# The functions that import a module by its name, and those that list a folder.
_IMPORTERS = {"import_module", "__import__", "run_module", "find_spec", "locate"}
_LISTERS = {"listdir", "scandir", "walk", "iterdir", "glob", "iglob", "rglob"}
_LISTERS |= {"discover", "iter_modules", "walk_packages", "DatasetFolder", "ImageFolder"}
# A word of a data file that could be a path: no space, quote, bracket, separator or wildcard.
_WORD = re.compile(r"""[^\s"',;:=()\[\]{}<>|*?]{1,200}""")
_OWN_FOLDER = {"__file__", "getcwd", "cwd", "curdir"}  # how a script finds its own folder
# How Python, Paddle, NumPy and a shell say that a file or a module is missing.
_MISSING = re.compile(
    r"no (?:such )?(?:file|directory|module)|not ?found"
    r"|n[o']t (?:be )?(?:exist|open|find|a file|a dir)"
    r"|cannot import name|(?:failed|unable) to (?:open|load|read)",
    re.IGNORECASE,
)


def discover(
    script: Path, tree: ast.Module, header: Header, data: Iterable[DataFolder] = ()
) -> tuple[Companions, Mapping[Path, ast.Module]]:
    """What goes with a script, and the syntax trees of the script and of its own modules."""
    found = Companions(script, data=data)
    trees = _add_imported(found, script, tree)
    patterns = _patterns_in_arguments(header.arguments).union(
        *(_patterns_in(module, script.stem) for module in trees.values())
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
    names = filter(is_inside, _patterns_in(tree, path.stem))
    roots = [folder, *filter(os.path.isdir, (folder / name for name in names))]
    imported = {name for node in nodes_of(tree) for name in imports_of(node)}
    for module in imported | _modules_named_in(tree):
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
    elif not (_is_specific(pattern) and found.add_matches(pattern)):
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
                for pattern in sorted(_paths_in_data(path.read_bytes(), entries)):
                    _add_mentioned(found, folder, pattern)


def _patterns_in(tree: ast.Module, stem: str) -> set[str]:
    """Each string that could name files, as a glob: `f"part{n}.npy"` gives `part*.npy`.

    An ending such as `.csv` names the file of the script's `stem`, and in a script that lists its
    own folder every such file.
    """
    patterns = {_as_glob(text) for text in _strings(tree)}
    stems = [_as_glob(stem), "*"] if _lists_own_folder(tree) else [_as_glob(stem)]
    endings = [p for p in patterns if _FILE_ENDING.fullmatch(p) and p != ".py"]
    if any(_called(node) == "discover" for node in nodes_of(tree)):  # that of unittest
        patterns.add("test*.py")
    return patterns | {start + ending for start in stems for ending in endings}


def _patterns_in_arguments(arguments: Iterable[str]) -> set[str]:
    """Each argument as a glob, and the value of each that looks like `--name=value`."""
    words = (word for given in arguments for word in (given, given.partition("=")[2]))
    return {_as_glob(word) for word in words if len(word) <= _MAX_LENGTH}


def _is_specific(pattern: str) -> bool:
    """Whether a pattern has no star, or an ending such as `.npy`. `"{}"` must not match all."""
    return "*" not in pattern or bool(_FILE_ENDING.search(pattern) and pattern.count("*") < 4)


def _modules_named_in(tree: ast.Module) -> set[str]:
    """The strings that could name a module, in a script that imports modules by name."""
    by_name = any(_called(node) in _IMPORTERS for node in nodes_of(tree))
    return set(filter(_MODULE_NAME.fullmatch, _strings(tree))) if by_name else set()


def _lists_own_folder(tree: ast.Module) -> bool:
    """Whether a script asks what is in its own folder, as with `os.listdir(".")`."""
    calls = [node for node in nodes_of(tree) if _called(node) in _LISTERS]
    if not calls:
        return False
    aliases = set(_OWN_FOLDER)
    for node in nodes_of(tree):
        if isinstance(node, ast.Assign) and _means_here(node.value, _OWN_FOLDER):
            aliases |= names_in(node.targets[0])
    return any(_means_here(call, aliases) for call in calls)


def _means_here(expression: ast.AST, aliases: set[str]) -> bool:
    """Whether an expression names the script's folder, and nothing in it."""
    strings = set(_strings(expression))
    if strings - {".", "./", "./*"}:
        return False
    by_default = _called(expression) in ("listdir", "scandir") and not vars(expression)["args"]
    everything = any(getattr(node, "value", None) == "*" for node in ast.walk(expression))
    only_star = everything and not names_in(expression) - {"glob", "iglob", "Path"}
    return bool(strings or by_default or only_star or names_in(expression) & aliases)


def _paths_in_data(data: bytes, entries: Collection[str]) -> set[str]:
    """The words of a config or list file that are paths into one of `entries`, as globs."""
    words = (word.removeprefix("./") for word in _WORD.findall(os.fsdecode(data)))
    return {_as_glob(word) for word in words if word.partition("/")[0] in entries}


def _strings(tree: ast.AST) -> Iterator[str]:
    """Yield each short string. Where one is put together, `*` stands for the unknown parts."""
    for text in map(_text_of, nodes_of(tree)):
        if text.strip("*") and len(text) <= _MAX_LENGTH and "\n" not in text:
            yield text


def _text_of(node: ast.AST, depth: int = 8) -> str:
    """The text of a string, an f-string or a sum of strings, with `*` for each unknown part."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_text_of, node.values))
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add) and depth:
        return _text_of(node.left, depth - 1) + _text_of(node.right, depth - 1)
    return "*"


def _as_glob(text: str) -> str:
    return _RUN_OF_STARS.sub("*", _PLACEHOLDER.sub("*", text.replace("[", "[[]")))


def _called(node: ast.AST) -> str | None:
    """The last part of the name that a node calls, if it is a call."""
    return name_of(node.func) if isinstance(node, ast.Call) else None


def missing_among(names: Iterable[str], log: str) -> list[str]:
    """Those of the file names that a log says are missing, with or without their ending."""
    text = "\n".join(line[:2000] for line in log.split("\n") if _MISSING.search(line))
    return [name for name in names if _is_mentioned(name, text)]


def _is_mentioned(name: str, text: str) -> bool:
    """Whether text holds a file's name. A plain word counts only in quotes or as part of a path."""
    stem = name.partition(".")[0] or name
    if stem not in text:
        return False
    forms = [rf"""['"`(/]{re.escape(stem)}['"`).]"""]  # 'data', (data) or /data.csv
    if "." in name:
        forms.append(rf"(?<![\w.-]){re.escape(name)}(?![\w/-])")  # data.csv as a word of its own
    return bool(re.search("|".join(forms), text))
