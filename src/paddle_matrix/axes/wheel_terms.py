"""Tells the wheels in the text of `--paddle` from the releases. It looks at no file."""

import re

NIGHTLY = "nightly"

_URL = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_PATH = re.compile(r".*/.*|\.\.?|.*\.whl", re.IGNORECASE | re.DOTALL)
# What may follow the comma that ends a URL with a query.
_AFTER_A_QUERY = re.compile(rf"[<>=!]*\d+\.\d[\w.+]*|{NIGHTLY}|all|(?:\.{{0,2}}|~)/.*|[^=&]*\.whl")


def split_wheels(text: str) -> tuple[str, list[str]]:
    """The text without its paths and URLs, and those in the order in which it has them."""
    terms: list[str] = []
    for piece in text.split(","):
        if terms and _continues_url(terms[-1], piece.strip()):
            terms[-1] += f",{piece}"
        else:
            terms.append(piece.strip())
    others = (term for term in terms if term and not _PATH.fullmatch(term))
    return ",".join(others), [term for term in terms if _PATH.fullmatch(term)]


def _continues_url(term: str, piece: str) -> bool:
    """Whether a comma is within a password or a query, which no message may then quote."""
    if not (start := _URL.match(term)) or _URL.match(piece):
        return False
    is_before_the_path = "/" not in term[start.end() :]
    return is_before_the_path or ("?" in term and not _AFTER_A_QUERY.fullmatch(piece))
