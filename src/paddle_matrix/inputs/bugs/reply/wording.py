"""The sentences of phrases.toml, filled in."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from paddle_matrix.axes import Axis, Package, Variable
from paddle_matrix.axes.selectors import spans
from paddle_matrix.report.descriptions import describe_remedy
from paddle_matrix.report.markup import code, prose
from paddle_matrix.results.bug_reports import PastedReport
from paddle_matrix.results.evidence import Hint
from paddle_matrix.vocabulary import Language

_FOR_MAINTAINERS = ("file-not-found",)  # hints whose remedy is about this tool


@cache
def phrases() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("phrases.toml").read_text("utf-8"))


class Wording:
    """Fills in the phrases of phrases.toml. The values of placeholders are Markdown."""

    def __init__(self, language: Language, known: Sequence[str] = ()) -> None:
        self._known = known  # the releases, by which several in a row are told as a range
        self._phrases = phrases()[language]
        self.columns: list[str] = self._phrases["columns"]

    def __call__(self, key: str, **values: str) -> str:
        return str(self._phrases[key]).format(**values)

    def sentences(self, sentences: Iterable[str]) -> str:
        return self("sentences").join(filter(None, sentences)).strip()

    def listed(self, items: Iterable[str]) -> str:
        *most, last = items
        return self("and").join(filter(None, [self("comma").join(most), last]))

    def codes(self, texts: Iterable[str]) -> str:
        return self("comma").join(map(code, texts))

    def value(self, axis: Axis, value: str) -> str:
        """`NumPy 2.4.6`, `no setuptools`, or a variable with its value as code."""
        if isinstance(axis, Variable):
            return code(axis.label(value))
        return prose(self("none", name=axis.title) if value == Package.NONE else axis.label(value))

    def values(self, values: Mapping[Axis, str]) -> str:
        return self.listed(self.value(axis, value) for axis, value in values.items())

    def releases(self, releases: Iterable[str]) -> str:
        return self.listed(spans(releases, self._known, self("to")))

    def hints(self, hints: Iterable[Hint]) -> list[str]:
        """A paragraph for each distinct hint that is of use to a reporter."""
        distinct = {hint.id: hint for hint in hints if hint.id not in _FOR_MAINTAINERS}
        return [self("hint", text=prose(self._text_of(hint))) for hint in distinct.values()]

    def lost_attachments(self, report: PastedReport) -> list[str]:
        """A sentence for each attachment that could not be used."""
        return [
            self(each.problem, name=code(each.name)) for each in report.attachments if each.problem
        ]

    def _text_of(self, hint: Hint) -> str:
        return self._phrases.get("hints", {}).get(hint.id) or describe_remedy(hint)
