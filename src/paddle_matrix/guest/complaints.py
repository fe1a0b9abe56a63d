"""Finds what a shell or one of its tools says of a step that it could not carry out.

A shell script goes on after such a step, and may then end with status 0.
"""

import os
import re
import stat
from contextlib import suppress
from typing import Iterator, List

_COMPLAINT = re.compile(
    r"""
    ^ (?: [^\n:]{1,200}:[ ]line[ ][0-9]+ | (?!rm|tee)[a-z]{2,10} ) :[ ]
    (?P<subject> [^\n]{1,300}? ) :[ ]
    (?: (?:command[ ])?not[ ]found | No[ ]such[ ]file[ ]or[ ]directory | Permission[ ]denied
      | Read-only[ ]file[ ]system | (?:Is|Not)[ ]a[ ]directory | ambiguous[ ]redirect
      | cannot[ ]execute[^\n]{0,100}
    ) $
    """,
    re.VERBOSE | re.MULTILINE,
)
# These only prepare or describe the machine of the script's owner.
_NEEDLESS = ("activate", "conda.sh", ".bashrc", "nvidia-smi", "nvcc", "hostname", "clear")
_SEARCHED_BYTES = 1 << 20


def complaints_in(text: str) -> List[str]:
    found = (m for m in _COMPLAINT.finditer(text) if m["subject"].split("/")[-1] not in _NEEDLESS)
    return list(dict.fromkeys(match[0] for match in found))


def complaints_in_files(folder: str, since: float) -> Iterator[str]:
    """Those that a redirection has sent into a file, which has changed `since` that time."""
    for path in (os.path.join(top, name) for top, _, names in os.walk(folder) for name in names):
        with suppress(OSError):
            status = os.lstat(path)
            if stat.S_ISREG(status.st_mode) and status.st_ctime > since:
                with open(path, "rb") as stream:
                    data = stream.read(_SEARCHED_BYTES)
                yield from () if b"\0" in data else complaints_in(data.decode(errors="replace"))
