"""The base of all that is stored, and the form in which it holds a version."""

import re
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator

from paddle_matrix.frozen import Frozen
from paddle_matrix.vocabulary import version_key


class Record(Frozen):
    """Part of a stored file. A key that it does not know is ignored."""


@lru_cache(maxsize=1024)
def _version(text: str) -> str:
    """The one spelling of a version that is stored, so that one column does not become two."""
    version_key(text)
    version, plus, name = text.strip().partition("+")
    return re.sub(r"^v|\.post\d+", "", version, flags=re.IGNORECASE) + plus + name


VersionText = Annotated[str, AfterValidator(_version)]


def version_series(version: str) -> str:
    """`3.10` for `3.10.12`."""
    return ".".join(version.split(".")[:2])
