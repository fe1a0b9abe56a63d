"""The plugin of `suite.py` that follows fixtures, so that a fatal one is not set up for ever."""

import hashlib
from typing import Any, Callable, Collection, Dict, List, Optional, Set

import pytest

from .os_text import from_os
from .pytest_selection import Wrapper


class FatalFixture(Exception):
    """Raised in place of a fixture that has ended earlier processes."""


class Fixtures:
    """Tells the supervisor which fixture is being set up, and does not call the `fatal` ones.

    A fixture is known by a *key*: its name, and a hash of all that tells one call from another.
    """

    def __init__(self, fatal: Collection[str], send: Callable[..., None]) -> None:
        self._fatal, self._send = fatal, send
        self._latest: Dict[str, str] = {}  # the key of each name
        self._under_way: List[Optional[str]] = [None]
        self._survived: Set[str] = set()
        self._news: Dict[str, Any] = {}

    def take_news(self) -> Dict[str, Any]:
        """For a test's result: the fatal `fixture` that it needed, and those newly `survived`."""
        news, self._news = self._news, {}
        return news

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Wrapper:
        key = self._latest[fixturedef.argname] = self._key(fixturedef, request)
        if key in self._survived:
            yield
        elif key in self._fatal:
            function, fixturedef.func = fixturedef.func, _refusing(key)
            yield
            fixturedef.func = function
        else:
            self._under_way.append(key)
            self._send("fixture", key=key)
            yield
            self._under_way.pop()
            self._send("fixture", key=self._under_way[-1])
            self._survived.add(key)
            self._news.setdefault("survived", []).append(key)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> None:
        if call.excinfo and isinstance(call.excinfo.value, FatalFixture):
            self._news["fixture"] = call.excinfo.value.args[0]

    def _key(self, fixturedef: Any, request: Any) -> str:
        inputs = [self._latest.get(name) for name in fixturedef.argnames]
        inputs += [fixturedef.baseid, _parameter(fixturedef, request)]
        module = getattr(fixturedef.func, "__module__", None) or ""
        is_built_in = not fixturedef.baseid and module.startswith("_pytest.")
        if "request" in fixturedef.argnames and not is_built_in:  # it can see what asks for it
            inputs.append(request.node.nodeid)
        mark = hashlib.sha256(ascii(inputs).encode()).hexdigest()[:12]
        return f"{from_os(fixturedef.argname)} {mark}"


def _parameter(fixturedef: Any, request: Any) -> Optional[str]:
    """Which parameter a fixture has: one of its own, or one that a test function gives it."""
    if not hasattr(request, "param"):
        return None
    own = (n for n, value in enumerate(fixturedef.params or ()) if value is request.param)
    position = next(own, None)
    if position is not None and fixturedef.baseid:
        return str(position)
    function = request._pyfuncitem.nodeid.partition("[")[0]
    return f"{function} {request.param_index if position is None else position}"


def _refusing(key: str) -> Callable[..., None]:
    def fixture(*_: Any, **__: Any) -> None:
        raise FatalFixture(key)

    return fixture
