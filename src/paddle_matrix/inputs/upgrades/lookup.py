"""Asks a release which names and keywords it lacks. It runs there as a script, on Python 3.6."""

import importlib
import inspect
import json
import os
import re
import signal
import sys
from contextlib import suppress
from typing import Any, Dict, List, Optional, Tuple

ANSWER = "The release answers: "
_ABSENT, _UNKNOWN = object(), object()
_REFUSED = re.compile(r"unexpected keyword arguments? ((?:'\w+'(?:, )?)+)")
_ADVISED = re.compile(r"(?:Please use|Did you mean to use) \W?(paddle[\w.]*\w)")
_SECONDS_FOR_A_CALL = 10


def main(question: Dict[str, Any]) -> None:
    """`names` has pairs of a name and its module. `calls` has names, arguments and keywords."""
    importlib.import_module("paddle")
    for name, module in question["names"]:  # one import may add names to another module
        _find(name, module)
    answer: Dict[str, Any] = {"absent": [], "present": [], "advised": {}, "same": {}}
    exported = _exported()
    for name, module in question["names"]:
        found = _find(name, module)
        if found is _ABSENT:
            answer["absent"].append([name, module])
        elif found is not _UNKNOWN:
            answer["present"].append(name)
            answer["same"][name] = [other for other in exported.get(id(found), ()) if other != name]
            note = re.search("(?s)is deprecated.{0,200}", str(getattr(found, "__doc__", ""))[:500])
            advice = note and _ADVISED.search(note.group())
            answer["advised"][name] = advice and advice.group(1)
    answer["refused"] = [_refused(_find(name, ""), *given) for name, *given in question["calls"]]
    print("\n" + ANSWER + json.dumps(answer))


def _find(name: str, module: str) -> Any:
    """What a name stands for. Those of its parts that are in `module` have to be imported."""
    path, *parts = name.split(".")
    found: Any = sys.modules[path]
    for part in parts:
        path += "." + part
        if not (inspect.ismodule(found) or inspect.isclass(found)):
            return _UNKNOWN
        try:
            found = _member(found, path, is_imported=len(path) <= len(module))
        except BaseException:  # which says nothing about whether it is there
            return _UNKNOWN
        if found is _ABSENT:
            break
    return found


def _member(owner: Any, path: str, is_imported: bool) -> Any:
    name = path.rpartition(".")[2]
    found = _ABSENT if is_imported else getattr(owner, name, _ABSENT)
    if found is None and name not in dir(owner):  # what `paddle.compat` gives for any name
        found = _ABSENT
    if found is _ABSENT and inspect.ismodule(owner):
        try:
            return importlib.import_module(path)
        except ModuleNotFoundError as error:
            if not (path + ".").startswith(f"{error.name}."):
                raise
    return found


def _exported() -> Dict[int, List[str]]:
    """The public names of each function and class, the shortest first."""
    names: Dict[int, List[str]] = {}
    modules = [name for name in sys.modules if name.partition(".")[0] == "paddle"]
    for module in sorted(modules, key=lambda name: (name.count("."), name)):
        members = getattr(sys.modules[module], "__dict__", {})
        for name in members.get("__all__", ()):
            if isinstance(name, str) and callable(members.get(name)):
                names.setdefault(id(members[name]), []).append(f"{module}.{name}")
    return names


def _refused(function: Any, arguments: List[Any], keywords: Dict[str, Any]) -> Dict[str, Any]:
    """The keywords that a call refuses, each with the name that the message advises, if any.

    A signature does not tell: Paddle's decorators accept keywords that it does not have.
    """
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):
        return {}
    refused: Dict[str, Optional[str]] = {}
    if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        return refused
    while set(keywords) - set(refused) - set(parameters):
        rest = {name: value for name, value in keywords.items() if name not in refused}
        names, advice = _complaint(function, arguments, rest)
        if not set(names) & set(rest):
            break
        refused.update(dict.fromkeys(set(names) & set(rest), advice))
    return refused


def _complaint(
    function: Any, arguments: List[Any], keywords: Dict[str, Any]
) -> Tuple[List[str], Optional[str]]:
    """Make the call in a process of its own, since its made-up values may crash Paddle."""
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        with suppress(BaseException):
            signal.alarm(_SECONDS_FOR_A_CALL)
            try:
                function(*arguments, **keywords)
            except TypeError as error:
                os.write(writing, str(error).encode()[:2000])
        os._exit(0)
    os.close(writing)
    os.waitpid(child, 0)
    os.set_blocking(reading, False)
    with open(reading, "rb", buffering=0) as stream:
        message = (stream.read(2000) or b"").decode(errors="replace")
    refusal, advice = _REFUSED.search(message), _ADVISED.search(message)
    return re.findall(r"\w+", refusal.group(1) if refusal else ""), advice and advice.group(1)
