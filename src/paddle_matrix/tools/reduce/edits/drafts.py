"""A `Draft` is one version of the script that is being reduced, and an `Edit` a change to it."""

import ast
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from paddle_matrix.scripts.source import Definition, compiles, parse
from paddle_matrix.tools.reduce.edits.bindings import Bindings, used_bindings, without_unused
from paddle_matrix.tools.reduce.edits.nodes import (
    Import,
    Replacements,
    edited,
    has_effect,
    imported_names,
    is_future,
    is_literal,
    is_path_from,
    is_read,
    rewritten,
    tag,
    unpacked_pairs,
)
from paddle_matrix.tools.reduce.edits.probing import Recording

# Weights, in units of one node of the syntax tree.
STATEMENT = 10
_DEFINITION = 30  # so that inlining pays, although each parameter becomes an assignment
_IMPORT = 2  # so that a constant pays, although it may need NumPy
_VARIABLE = 4  # the reader has to look it up
_DATA_FILE = 5000  # more than any constant that takes its place
_CHARACTERS_IN_A_NODE = 12


class Weight(NamedTuple):
    """A script's size. Every edit has to lower it, so reducing always ends."""

    code: int
    numbers: int  # the sum of its integers, which settles a tie
    names: int  # the length of its variables, which settles a further one


@dataclass(frozen=True)
class Edit:
    """A change to one draft. Whether the script still fails after it, only a run can tell."""

    changes: Replacements
    variant: Hashable = None  # sets it apart from other edits of the same nodes
    imports: Sequence[str] = ()  # statements that the new code needs
    only_moves: bool = False  # the script surely computes what it did before, with or without a bug
    supporting: Sequence[ast.stmt] = ()  # new statements without which that would not be so
    saving: int = 0  # the least weight that it has to save to be worth a run

    @property
    def key(self) -> Hashable:
        """What stands for the same edit of a later draft."""
        return frozenset(map(tag, self.changes)), self.variant


@dataclass(frozen=True)
class Marks:
    """The tags of the nodes that edits must respect."""

    failing: frozenset[int] = frozenset()  # the failing statement: one of these has to stay
    pinned: frozenset[int] = frozenset()  # all of these have to stay
    kept: frozenset[int] = frozenset()  # calls and statements that may be moved, but not dropped
    commented: frozenset[int] = frozenset()  # the statements that the user has pinned
    causes: frozenset[int] = frozenset()  # what gave an operand the shape or dtype that fails
    sources: frozenset[int] = frozenset()  # the causes that start from no array, as `np.load` does


@dataclass(frozen=True, eq=False)
class Draft:
    """One version of the script."""

    tree: ast.Module
    marks: Marks = field(default_factory=Marks)
    files: frozenset[str] = frozenset()  # the paths of the files beside it
    arguments: tuple[str, ...] = ()  # on its command line

    @cached_property
    def text(self) -> str:
        return ast.unparse(self.tree)

    @cached_property
    def bindings(self) -> Bindings:
        return Bindings(self.tree)

    @cached_property
    def weight(self) -> Weight:
        return _weigh(self.tree, self.names_file)

    @cached_property
    def tags(self) -> set[int]:
        return {tag(node) for node in ast.walk(self.tree)}

    @cached_property
    def file_mentions(self) -> int:
        """How many of its strings name a data file."""
        return sum(map(self.names_file, ast.walk(self.tree)))

    def names_file(self, node: ast.AST) -> bool:
        """Whether a node is a string with the name of a data file, or of a folder of them."""
        text = node.value if isinstance(node, ast.Constant) else None
        return isinstance(text, str) and PurePosixPath(text).name in self._file_names

    @cached_property
    def _file_names(self) -> set[str]:
        return {part for path in self.files for part in PurePosixPath(path).parts}

    @cached_property
    def _used(self) -> set[int]:
        return used_bindings(self.bindings)

    def marked(self, **tags: frozenset[int]) -> "Draft":
        """The draft with other tags in these fields of its `Marks`."""
        return replace(self, marks=replace(self.marks, **tags))

    def with_own_marks(self) -> "Draft":
        """The draft without the marks of nodes that it lacks, such as those of another file."""
        marks = Marks(*(tags & self.tags for tags in astuple(self.marks)))
        return replace(self, marks=marks)

    def after(
        self, edit: Edit, also_keep_unused: bool = False, saving: int = 0
    ) -> Iterator["Draft"]:
        """Yield the draft with the edit made, and without what that has left unused.

        With `also_keep_unused`, a second draft keeps the unused code. A draft is not yielded if it
        saves less than `saving` or nothing, has lost a marked node, reads an undefined name, or
        does not compile.
        """
        changed = _with_imports(rewritten(self.tree, edit.changes), edit.imports)
        tidy = without_unused(changed, self._used)
        wanted = self.weight._replace(code=self.weight.code - max(saving, edit.saving))
        untidy = replace(self, tree=changed)
        if edit.only_moves and self.marks.kept:
            untidy = untidy._with_kept_moved(edit)
        for tree in [tidy, changed] if also_keep_unused and tidy is not changed else [tidy]:
            draft = replace(untidy, tree=tree)._without_file_readers(self)
            if draft.weight < wanted and draft._has_marked_nodes() and draft._is_sound(self):
                yield draft

    def _with_kept_moved(self, edit: Edit) -> "Draft":
        """Let the calls that an edit has moved take the place of kept nodes that it dissolved."""
        dissolved = self.marks.kept - self.tags
        moved = {
            tag(node)
            for old, new in edit.changes.items()
            if dissolved and any(tag(node) in dissolved for node in ast.walk(old))
            for part in (new if isinstance(new, Sequence) else [new])
            for node in ast.walk(part)
            if has_effect(node)
        }
        return self.marked(kept=self.marks.kept.union(moved, map(tag, edit.supporting)) & self.tags)

    def _without_file_readers(self, before: "Draft") -> "Draft":
        """Let a source go with its data file. A constant shows the data, and a file does not."""
        lost = self.marks.sources - self.tags if self.marks.sources else None
        if not lost or self.file_mentions >= before.file_mentions:
            return self
        return self.marked(causes=self.marks.causes - lost, sources=self.marks.sources - lost)

    def _has_marked_nodes(self) -> bool:
        marks = self.marks
        can_fail = not marks.failing or not marks.failing.isdisjoint(self.tags)
        return can_fail and (marks.pinned | marks.kept | marks.causes) <= self.tags

    def _is_sound(self, before: "Draft") -> bool:
        return self.bindings.undefined <= before.bindings.undefined and compiles(self.text)


@dataclass(frozen=True)
class Context:
    """What a pass knows beside the script."""

    recording: Recording = field(default_factory=Recording)  # of this draft, or of an earlier one
    uses_fluid: bool = False  # constants are to be written in the API of Paddle 1.x
    original_names: frozenset[str] = frozenset()  # those that the author wrote


Pass = Callable[[Draft, Context], Iterator[Edit]]


def _with_imports(tree: ast.Module, imports: Sequence[str]) -> ast.Module:
    """Put imports before the script's first one, or after those from `__future__`."""
    if not imports:
        return tree
    body = tree.body
    first = next((n for n, statement in enumerate(body) if isinstance(statement, Import)), 0)
    first += sum(map(is_future, body))
    return edited(tree, body=[*body[:first], *parse("\n".join(imports)).body, *body[first:]])


def _weigh(tree: ast.Module, names_file: Callable[[ast.AST], bool]) -> Weight:
    modules = imported_names(tree)
    code, pending = 0, list[ast.AST](tree.body)
    while pending:
        node = pending.pop()
        if is_path_from(node, modules):
            code += 1
        elif is_literal(node):
            code += 1 + len(ast.unparse(node)) // _CHARACTERS_IN_A_NODE
            code += _DATA_FILE * sum(map(names_file, ast.walk(node)))
        else:
            code += _weight_of(node)
            pending += ast.iter_child_nodes(node)
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    names = sum(len(node.id) for node in ast.walk(tree) if isinstance(node, ast.Name))
    return Weight(code, sum(value for value in constants if type(value) is int), names)


def _weight_of(node: ast.AST) -> int:
    if isinstance(node, ast.Pass | Import):
        return _IMPORT
    if isinstance(node, ast.stmt):
        count = len(unpacked_pairs(node)) or 1
        return _DEFINITION if isinstance(node, Definition) else STATEMENT * count
    if isinstance(node, ast.Name) and is_read(node):
        return _VARIABLE
    return int(isinstance(node, ast.expr | ast.keyword | ast.arg | ast.alias))
