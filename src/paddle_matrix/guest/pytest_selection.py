"""The plugins of `suite.py` that decide which tests run. They work with pytest 6 and later."""

import hashlib
import os
from collections import Counter
from typing import Any, Dict, Generator, List

import pytest
from _pytest.reports import CollectReport  # these two are public only from pytest 7 on
from _pytest.runner import CallInfo

from .os_text import from_os

_MAX_ID = 500
# The options that would leave tests out, wait for a person, or run tests in other processes.
_OPTIONS = {
    **dict.fromkeys(("stepwise", "stepwise_skip", "stepwise_reset", "lf"), False),
    **dict.fromkeys(("usepdb", "trace", "looponfail"), False),
    "maxfail": 0,
    "continue_on_collection_errors": True,
    "numprocesses": 0,
    "dist": "no",
    "tx": [],  # of pytest-xdist
}
_EXITS = (SystemExit, KeyboardInterrupt, pytest.exit.Exception)

Wrapper = Generator[None, Any, None]


class KeepGoing:
    """Keeps pytest from stopping before it has run every test."""

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Wrapper:
        vars(config.option).update({k: v for k, v in _OPTIONS.items() if hasattr(config.option, k)})
        yield

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_make_collect_report(self, collector: Any) -> Wrapper:
        """Make a file that exits while it is imported an error of that file alone."""
        outcome = yield
        if outcome.excinfo and isinstance(outcome.excinfo[1], _EXITS):
            call: Any = CallInfo.from_call(outcome.get_result, "collect")
            report = CollectReport(collector.nodeid, "failed", call.excinfo.exconly(), [])
            vars(report)["call"] = call
            outcome.force_result(report)


class PlanSelector:
    """Keeps pytest to the tests of a plan.

    The plan has:

        tests           the ids to run, or None for all
        slots           for some ids, the slot that they had in another process
        with_earlier    run all tests up to the last of those
        alone           import only their files, and run them backwards
        skip            the tests, files and folders that have ended an earlier process

    A *slot* is a test's function with the position of its parameters: `a.py::test_b 2/3`. It finds
    a test whose id is not the same in every process, since that holds a `repr` or a random name.
    """

    def __init__(self, plan: Dict[str, Any], folder: str) -> None:
        self._plan, self._folder = plan, folder
        self._files = {test.partition("::")[0] for test in plan["tests"] or ()}
        self._skipped = set(plan["skip"])
        self.ids: Dict[Any, str] = {}  # for each item, a name that no other has
        self.slots: Dict[Any, str] = {}  # for each item that has parameters

    def id_of(self, node: Any) -> str:
        """pytest's id, less what would make it differ from one process to the next."""
        text = from_os(node.nodeid.replace(self._folder + os.sep, ""))
        if len(text) > _MAX_ID:
            mark = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
            text = f"{text[:_MAX_ID]}...{mark}"
        return "" if text == "." else text

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        """Give an empty result for what is not to be imported, and None to let pytest go on."""
        is_left_out = self.leaves_out(collector)
        return CollectReport(collector.nodeid, "passed", None, []) if is_left_out else None

    def leaves_out(self, collector: Any) -> bool:
        name = self.id_of(collector)
        is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
        is_wanted = name in self._files or any(name.startswith(f"{each}/") for each in self._files)
        return name in self._skipped or (self._plan["alone"] and is_file and not is_wanted)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_pycollect_makeitem(self, collector: Any, name: str) -> Wrapper:
        outcome = yield
        items = None if outcome.excinfo else outcome.get_result()
        for position, item in enumerate(items if isinstance(items, list) else (), 1):
            if hasattr(item, "callspec"):
                function = f"{self.id_of(collector)}::{from_os(name)}"
                self.slots[item] = f"{function} {position}/{len(items or ())}"

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(self, items: List[Any]) -> Wrapper:
        yield
        self._name(items)
        if self._plan["tests"] is None:
            return
        wanted = set(self._plan["tests"])
        places = [place for place, item in enumerate(items) if self.ids[item] in wanted]
        if self._plan["with_earlier"]:
            earlier = items[: max(places, default=-1) + 1]
            items[:] = [item for item in earlier if self.ids[item] not in self._skipped]
        else:
            items[:] = [items[place] for place in (places[::-1] if self._plan["alone"] else places)]

    def _name(self, items: List[Any]) -> None:
        """Name the items. One with a new id takes that of the test which had its slot."""
        seen: "Counter[str]" = Counter()  # noqa: UP037
        for item in items:
            name = self.id_of(item)
            seen[name] += 1
            self.ids[item] = name if seen[name] == 1 else f"{name} ({seen[name]})"
        known, found = self._plan["slots"], set(self.ids.values())
        vacant = {slot: name for name, slot in known.items() if name not in found}
        for item in (item for item in items if self.ids[item] not in known):
            self.ids[item] = vacant.pop(self.slots.get(item), self.ids[item])
