"""Blanks out what Python and Paddle say of themselves, in text that nothing has labelled."""

import re

# What Python and Paddle say of themselves, in text that nothing has labelled.
_FRAME = re.compile(r'^  File "[^"\n]*", line [0-9]+.*(?:\n    .*)*', re.MULTILINE)
_DIAGNOSTIC = re.compile(
    r"""
    ^(?: \S+\.py:[0-9]+:[ ]\w*Warning:.* (?:\n[ ][ ].*)?                  # with its line of code
       | [IWE][0-9]{4}[ ][0-9:.]{15}[ ]+[0-9]+[ ](?!\S+\.py:).*           # glog's, from C++
    )
    """,
    re.VERBOSE | re.MULTILINE,
)


def without_frames(text: str) -> str:
    """Text without the frames of its tracebacks, which each Python and each release write anew."""
    return _FRAME.sub("", text) if '  File "' in text else text


def without_diagnostics(text: str) -> str:
    """Text with spaces in the place of warnings and of the log of Paddle's C++."""
    return _DIAGNOSTIC.sub(lambda match: re.sub(".", " ", match[0]), text)
