"""Prints a cell's last value, and what is given to `display`."""

import builtins
import re
from typing import Any, Dict

# Their objects are pictures, whose text changes from version to version.
_DRAWING = ("matplotlib", "mpl_toolkits", "seaborn", "plotly", "PIL", "IPython", "ipywidgets")
_ADDRESS = re.compile(r"<[^<>\n]*(?:<[^<>\n]*>[^<>\n]*)* at 0x[0-9a-fA-F]+>|<module '[^\n>]*>")


def install(namespace: Dict[str, Any]) -> None:
    namespace.update(_show=show, display=display)


def show(value: Any) -> None:
    if value is not None:
        vars(builtins)["_"] = value
        display(value)


def display(*values: Any, **_: Any) -> None:
    for value in values:
        text = "" if _is_no_result(value) else repr(value)
        if text and not _ADDRESS.fullmatch(text):
            print(_ADDRESS.sub("<object>", text))


def _is_no_result(value: Any) -> bool:
    """Whether it is a picture, or a model, which only some releases give back from `eval()`."""
    if type(value) in (list, tuple):
        return bool(value) and all(map(_is_no_result, value))
    kinds = [
        (str(kind.__module__).partition(".")[0], kind.__name__) for kind in type(value).__mro__
    ]
    return kinds[0][0] in _DRAWING or ("paddle", "Layer") in kinds
