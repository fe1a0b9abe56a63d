"""The script that is to be reduced, read as syntax trees."""

import ast
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.notebooks.translation import (
    printing_plainly,
    without_shell,
    written_modules,
)
from paddle_matrix.scripts.program import Program
from paddle_matrix.scripts.script import REPRO, Script
from paddle_matrix.scripts.source import (
    as_utf8,
    assumes_static_mode,
    decode_source,
    opening_imports,
    parse,
)
from paddle_matrix.tools.reduce.edits.checks import pinned_statements, tags_in
from paddle_matrix.tools.reduce.edits.drafts import Draft, Marks
from paddle_matrix.tools.reduce.edits.nodes import rewritten, tag
from paddle_matrix.tools.reduce.edits.own_modules import fold_modules, with_imports_first
from paddle_matrix.tools.reduce.edits.rendering import DraftSource, count_lines

MAX_LINES = 5000  # of code, with the script's own modules


@dataclass(frozen=True)
class Original:
    """A script with the modules that it imports. Raises `InputError` if it cannot be reduced."""

    script: Script

    def __post_init__(self) -> None:
        if self.lines > MAX_LINES:
            raise InputError(
                f"{self.script.path} has {self.lines:,} lines of code with its modules, and the "
                f"limit is {MAX_LINES:,}. Take out what is plainly unrelated."
            )

    @cached_property
    def sources(self) -> dict[str, DraftSource]:
        """The script and each of its modules, by the name of its file."""
        script = self.script
        files = {c.name: c.converted for c in script.companions if c.path in script.modules}
        found = {}
        for name, data in ({script.file_name: script.source} | files).items():
            path = script.path.parent / name
            text = decode_source(data or b"", path)[1]
            try:
                found[name] = DraftSource(parse(text), text)
            except SyntaxError as error:
                raise InputError(
                    f"{path}:{error.lineno or 1}: {error.msg}. Only a script that this Python can "
                    "parse can be reduced."
                ) from error
        for name, text in written_modules(found[script.file_name].tree).items():
            with suppress(SyntaxError):
                found[name] = DraftSource(parse(text), text)
        return found

    @property
    def source(self) -> DraftSource:
        return self.sources[self.script.file_name]

    @property
    def lines(self) -> int:
        return sum(count_lines(source.text) for source in self.sources.values())

    @property
    def file_name(self) -> str:
        """What its shorter versions are called."""
        is_taken = any(companion.name == REPRO for companion in self.script.companions)
        return str(PurePosixPath(self.script.file_name).with_suffix(".py")) if is_taken else REPRO

    def statements_around(self, file: str | None, line: int | None) -> list[ast.stmt]:
        """The statements at a line of one of its files, the outermost first."""
        source = self.sources.get(file or "")
        renamed = self.script.file_name.removesuffix(".py") + "-script.py"
        source = source or (self.source if file == renamed else None)
        return source.statements_around(line or 0) if source else []

    def first_drafts(self, marks: Marks) -> list[Draft]:
        """The forms in which to begin, the best first: one file, that imports before all else."""
        modules = {n: s.tree for n, s in self.sources.items() if n != self.script.file_name}
        files = frozenset(companion.name for companion in self.script.companions)
        pinned = [p for s in self.sources.values() for p in pinned_statements(s.tree, s.text)]
        marks = replace(
            marks, pinned=marks.pinned | tags_in(pinned), commented=frozenset(map(tag, pinned))
        )
        forms = [(self.source.tree, files)]
        if modules:
            forms.insert(0, (fold_modules(self.source.tree, modules), files.difference(modules)))
        for plainer in (printing_plainly, without_shell):  # if it is a notebook
            edits = ((form, plainer(form), beside) for form, beside in forms)
            forms[:0] = [(rewritten(form, own), beside) for form, own, beside in edits if own]
        return [
            Draft(tree, marks, beside, self.script.header.arguments).with_own_marks()
            for form, beside in forms
            for tree in dict.fromkeys([with_imports_first(form), form])
        ]

    def program(self, draft: Draft, text: str) -> Program:
        """A draft with this text, ready to run."""
        script = self.script
        return replace(
            script,
            file_name=self.file_name,
            source=as_utf8(text),
            code=text,
            header=script.header.revised(arguments=draft.arguments),
            companions=tuple(each for each in script.companions if each.name in draft.files),
            neighbours=(),
            may_fork=True,  # the result is confirmed in a new process
            opening_imports=opening_imports(draft.tree),
            assumes_static_mode=script.assumes_static_mode and assumes_static_mode([draft.tree]),
        )
