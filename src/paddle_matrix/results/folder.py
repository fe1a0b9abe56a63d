"""A folder of results: results.json, and for each cell a log, its evidence and its output."""

import json
import logging
import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from pydantic import BaseModel, ValidationError
from pydantic_core import PydanticSerializationError

from paddle_matrix.axes import Column
from paddle_matrix.errors import InputError
from paddle_matrix.ownership import OwnFiles, Standing
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.results.migration import migrate, migrate_evidence, migrate_printout
from paddle_matrix.results.model import FORMAT, Results
from paddle_matrix.results.printouts import MAX_RUNS, NOTHING_PRINTED, Printout
from paddle_matrix.storage import digest, file_hash, replacing
from paddle_matrix.text import one_line, read_limited
from paddle_matrix.vocabulary import RESULTS, ScriptName

logger = logging.getLogger(__name__)

EXAMPLE = "example"  # reports/example is a sample to look at, and never part of a later run
LOG, EVIDENCE, ARRAYS, PRINTED = ".log", ".json", ".npz", ".printed"
PRINTED_ARRAYS = ".arrays"  # those that the .printed file names, by their checksums
_SUFFIXES = (LOG, EVIDENCE, ARRAYS, PRINTED, PRINTED_ARRAYS)
_LOGS = "logs"
_LOG_NAME = re.compile(rf"{_LOGS}(/[^/\0]+)+\{LOG}")
MAX_RESULTS_BYTES = 512 << 20
MAX_CELL_FILE_BYTES = 32 << 20
_MAX_OUTPUT_BYTES = 2 << 30  # of the files that hold the output of all runs of a cell


class NotResults(InputError):
    """What is called results.json is something else, such as the metrics of an experiment."""


def log_name(script: ScriptName, column: Column) -> str:
    return f"{_LOGS}/{safe_name(script.scenario)}/{safe_name(script.variant)}/{column.id}{LOG}"


def safe_name(name: str) -> str:
    """A name that any file system and any CI artifact can hold, and that stays unique."""
    safe = re.sub(r"[^\w.-]|^\.", "_", name)[:60]
    digits = 12 if "::" in name else 6  # the ids of tests are many, and start alike
    return safe if safe == name and name else f"{safe}-{digest(name)[:digits]}"


def find_result_folders(root: Path) -> list[Path]:
    """`root` and the folders below it that hold results, as downloaded artifacts do."""
    found = []
    for folder, children, files in os.walk(root):
        skipped = (_LOGS, EXAMPLE)
        children[:] = sorted(c for c in children if c not in skipped and not c.startswith("."))
        if RESULTS in files:
            found.append(Path(folder))
    return found


class ResultFolder:
    """Reads and writes one folder of results."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._real = os.path.realpath(path)
        self._inside: dict[str, bool] = {}
        self._adopted: dict[str, Path] = {}  # where each file is to go, and where it still is

    @property
    def file(self) -> Path:
        return self.path / RESULTS

    def read(self) -> Results:
        """Read results.json. Raises `InputError` if it is damaged, newer or something else."""
        foreign = NotResults(f"{self.file} is not from paddle-matrix. Give a run's `--out` folder.")
        if os.path.lexists(self.file) and not os.path.isfile(self.file):
            raise foreign
        data = read_limited(self.file, MAX_RESULTS_BYTES).removeprefix(b"\xef\xbb\xbf")
        try:
            results = Results.model_validate_json(data)
        except ValidationError as error:
            problem = error.errors(include_input=False)[0]
        else:
            if not results.cells and _is_foreign(_first_value(data)):
                raise foreign
            return migrate(results)
        if _is_foreign(value := _first_value(data)):
            raise foreign
        if (version := _format_of(value) or 0) > FORMAT:
            raise InputError(
                f"{self.file} has format {version}, and this version reads up to {FORMAT}. "
                "Upgrade paddle-matrix."
            )
        what = ".".join(map(str, problem["loc"])) + " " + problem["msg"]
        raise InputError(
            f"{self.file} is damaged ({one_line(what, 120)}). Move the file away, and run again."
        )

    def read_if_there(self, files: OwnFiles | None = None) -> Results:
        """The stored results, or none. `files` learns that they, and their logs, are ours."""
        with suppress(NotResults):
            if os.path.lexists(self.file):
                results = self.read()
                if files:
                    for path in (self.file, *self.files_of(results)):
                        files.vouch(path)
                return results
        return Results(cells=())

    def write(self, results: Results, files: OwnFiles) -> list[OSError]:
        """Write results.json and bring in the adopted files. Returns why any of those is missing.

        The files that they replace go only once the new results.json is complete, and just before
        it takes effect. So wherever this is cut off, no cell points at another run's log.
        """
        logger.info("Writing %d results to %s", len(results.cells), self.file)
        adopted, self._adopted = self._adopted, {}
        problems, ready = [], {}
        with replacing(self.file) as stream:
            stream.writelines(_json_lines(results))
            stream.flush()
            for name, source in adopted.items():
                target = self.path / name
                try:
                    is_other = files.standing(target) is Standing.FOREIGN
                    files.make_way(target, file_hash(source) if is_other else None)
                    target.unlink(missing_ok=True)
                    ready[target] = source
                except OSError as error:
                    problems.append(error)
            files.make_way(self.file)
        for target, source in ready.items():
            try:
                _link_or_copy(source, target)
            except OSError as error:
                problems.append(error)
        return problems

    def files_of(self, results: Results) -> set[Path]:
        """The files under logs/ that these results name."""
        logs = (cell.log or "" for cell in (*results.cells, *results.controls))
        stems = (log.removesuffix(LOG) for log in logs if _LOG_NAME.fullmatch(log))
        return {self.path / (stem + suffix) for stem in stems for suffix in _SUFFIXES}

    def cell_file(self, cell: Cell, suffix: str) -> Path | None:
        """A file of the cell's, if it is a plain file inside this folder and of a sane size."""
        if not cell.log or not cell.log.endswith(LOG):
            return None
        name = cell.log.removesuffix(LOG) + suffix
        if name in self._adopted:
            return self._adopted[name]
        path = os.path.join(self._real, name)
        try:
            status, parent = os.lstat(path), os.path.dirname(path)
            if parent not in self._inside:
                self._inside[parent] = Path(os.path.realpath(parent)).is_relative_to(self._real)
        except (OSError, ValueError):
            return None
        limit = _MAX_OUTPUT_BYTES if suffix in (PRINTED, PRINTED_ARRAYS) else MAX_CELL_FILE_BYTES
        plain = stat.S_ISREG(status.st_mode) and status.st_size <= limit
        return Path(path) if plain and self._inside[parent] else None

    def read_log(self, cell: Cell, tail: int = MAX_CELL_FILE_BYTES) -> str:
        path = self.cell_file(cell, LOG)
        if path is None:
            return ""
        with path.open("rb") as stream:
            stream.seek(max(0, path.stat().st_size - tail))
            return ("…" if stream.tell() else "") + stream.read().decode(errors="replace")

    def read_evidence(self, cell: Cell) -> Evidence | None:
        if path := self.cell_file(cell, EVIDENCE):
            with suppress(ValidationError):
                return migrate_evidence(path.read_bytes())
        return None

    def read_printouts(self, cell: Cell) -> list[Printout]:
        """What each run of a cell printed. Empty if that was not recorded, or has been lost."""
        path = self.cell_file(cell, PRINTED) if cell.printed else None
        if path:
            status = path.stat()
            first, printouts = _printouts_in(path, (status.st_ino, status.st_mtime_ns))
            if first == cell.printed:
                return list(printouts)
        # An empty printout needs no file.
        return [NOTHING_PRINTED] if cell.printed == NOTHING_PRINTED.digest else []

    def adopt(self, cell: Cell, origin: "ResultFolder") -> Cell:
        """Give a cell's files a name in this folder. `write` brings them here."""
        if origin._real == self._real or cell.log is None:
            return cell
        name = log_name(cell.name, cell.column)
        stem = name.removesuffix(LOG)
        files = {stem + suffix: origin.cell_file(cell, suffix) for suffix in _SUFFIXES}
        if not files[stem + LOG] or _is_read_only((self.path / name).parent):
            return cell.revised(log=None)
        self._adopted |= {target: source for target, source in files.items() if source}
        return cell if name == cell.log else cell.revised(log=name)

    def remove_unnamed(self, before: Results, results: Results, files: OwnFiles) -> None:
        """Delete the files that only the results `before` name, and their emptied folders."""
        for path in self.files_of(before) - self.files_of(results):
            with suppress(OSError):
                if files.standing(path) is Standing.OURS:
                    files.remove(path)
                    for folder in path.relative_to(self.path / _LOGS).parents[:-1]:
                        (self.path / _LOGS / folder).rmdir()


@lru_cache(maxsize=32)
def _printouts_in(path: Path, version: object) -> tuple[str | None, tuple[Printout, ...]]:
    """The digest of the first printout in a file, and all of them. `version` keys the cache."""
    with suppress(ValidationError), path.open("rb") as stream:
        if stored := [Printout.model_validate_json(line) for line in islice(stream, 2 * MAX_RUNS)]:
            return stored[0].digest, tuple(map(migrate_printout, stored, range(len(stored))))
    return None, ()


def _is_read_only(folder: Path) -> bool:
    return not os.access(folder, os.W_OK) and os.path.isdir(folder)


def _json_lines(results: Results) -> Iterator[bytes]:
    """results.json with one record on a line, which diffs well and saves memory."""
    for position, (key, value) in enumerate(results):
        yield (b"," if position else b"{") + f'\n"{key}": '.encode()
        if isinstance(value, tuple) and value and isinstance(value[0], BaseModel):
            for number, record in enumerate(value):
                yield (b",\n  " if number else b"[\n  ") + _record_json(record)
            yield b"\n]"
        else:
            yield _lenient_json(value)
    yield b"\n}\n"


def _record_json(record: BaseModel) -> bytes:
    try:
        return record.model_dump_json().encode()
    except PydanticSerializationError:
        return _lenient_json(record.model_dump())


def _lenient_json(value: object) -> bytes:
    """JSON with `?` for what UTF-8 cannot hold, such as a byte of a file name in GBK."""
    return json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace")


def _link_or_copy(source: Path, target: Path) -> None:
    """Hard-link a file, or else copy it. Stored files are never edited, so they can be shared."""
    with suppress(OSError):
        os.link(source, target)
        return
    with source.open("rb") as original, replacing(target) as copy:
        shutil.copyfileobj(original, copy)


def _first_value(data: bytes) -> object:
    """The JSON value that a file starts with, or None. JSON Lines have more values after it."""
    try:
        return json.JSONDecoder().raw_decode(data.decode(json.detect_encoding(data)).lstrip())[0]
    except (ValueError, RecursionError):
        return None


def _format_of(value: object) -> int | None:
    version = value.get("format") if isinstance(value, dict) else None
    return version if type(version) is int else None


def _is_foreign(value: object) -> bool:
    """Whether a value is plainly another program's. An empty one may be ours, and damaged."""
    if not isinstance(value, dict):
        return bool(value)
    if (version := _format_of(value)) is not None and (version > FORMAT or "cells" in value):
        return False
    return not value.keys() <= Results.model_fields.keys()
