"""The two plugins of `suite.py`, for pytest 6 and later. One selects tests, one records."""

import doctest
import hashlib
import json
import os
import sys
from collections import Counter
from contextlib import suppress
from typing import Any, Callable, Dict, Generator, List, Optional

import pytest

from .exceptions import describe_exception
from .os_text import from_os
from .stdout import wait_until_read

_MAX_ID = 500
_MAX_REASON = 300
_MAX_TRACEBACK = 20_000
_WRAPPERS = ("CollectError", "ConftestImportFailure")  # pytest's own, around the one that matters
# What a test ends as, if its setup, call, subtests and teardown differ: the last of these.
_STATUSES = ("passed", "xpassed", "skipped", "xfailed", "error", "failed")
_NOT_CALLED = {
    "status": "missing",
    "reason": "pytest did not call this test. Check pytest's arguments.",
}

Wrapper = Generator[None, Any, None]


class Selector:
    """Keeps pytest to the tests of a plan, in one process, and from stopping at a failure.

    The plan has:

        tests           the ids to run, or None for all
        with_earlier    run all tests up to the last of those
        alone           import only their files, and run them backwards
        skip            the files and folders whose import has ended an earlier process
    """

    def __init__(self, plan: Dict[str, Any], folder: str) -> None:
        self._plan, self._folder = plan, folder
        self._files = {test.partition("::")[0] for test in plan["tests"] or ()}
        self.ids: Dict[Any, str] = {}  # for each item, a name that no other has

    def id_of(self, node: Any) -> str:
        """pytest's id, less what would make it differ from one process to the next."""
        text = from_os(node.nodeid.replace(self._folder + os.sep, ""))
        if len(text) > _MAX_ID:
            mark = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
            text = f"{text[:_MAX_ID]}...{mark}"
        return "" if text == "." else text

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Wrapper:
        settings = {"capture": "no", "maxfail": 0, "continue_on_collection_errors": True}
        settings.update(numprocesses=0, dist="no", tx=[])  # of pytest-xdist
        vars(config.option).update({k: v for k, v in settings.items() if hasattr(config.option, k)})
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        """Give an empty result for what is not to be imported, and None to let pytest go on."""
        if not self.leaves_out(collector):
            return None
        from _pytest.reports import CollectReport  # public only from pytest 7 on

        return CollectReport(collector.nodeid, "passed", None, [])

    def leaves_out(self, collector: Any) -> bool:
        name = self.id_of(collector)
        is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
        is_wanted = name in self._files or any(name.startswith(f"{each}/") for each in self._files)
        return name in self._plan["skip"] or (self._plan["alone"] and is_file and not is_wanted)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(self, items: List[Any]) -> Wrapper:
        yield
        seen: "Counter[str]" = Counter()  # noqa: UP037
        for item in items:
            name = self.id_of(item)
            seen[name] += 1
            self.ids[item] = name if seen[name] == 1 else f"{name} ({seen[name]})"
        if self._plan["tests"] is None:
            return
        wanted = set(self._plan["tests"])
        places = [place for place, item in enumerate(items) if self.ids[item] in wanted]
        if self._plan["with_earlier"]:
            del items[max(places, default=-1) + 1 :]
        else:
            items[:] = [items[place] for place in (places[::-1] if self._plan["alone"] else places)]


class Recorder:
    """Sends an event before and after each test, and each folder, file or class."""

    def __init__(self, selector: Selector, folder: str, send: Callable[..., None]) -> None:
        self._selector, self._folder, self._send = selector, folder, send
        self._output = [os.dup(1), os.dup(2)]
        self._result: Dict[str, Any] = {}  # of the test that is running
        self._tracebacks: List[str] = []
        self.startup_error: Optional[Dict[str, Any]] = None
        self.has_seen_failure = False

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Wrapper:
        outcome = yield
        if outcome.excinfo and not isinstance(outcome.excinfo[1], pytest.UsageError):
            self.startup_error = self._describe(outcome.excinfo[1], self._folder)

    def pytest_sessionstart(self, session: Any) -> None:
        """Silence pytest's progress and summary, so that a log holds only its own test's output."""
        terminal = session.config.pluginmanager.get_plugin("terminalreporter")
        if terminal:
            terminal.showfspath = False
            vars(session.config.option).update(no_header=True, no_summary=True)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_report_teststatus(self) -> Wrapper:
        outcome = yield
        outcome.force_result((outcome.get_result()[0], "", ""))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Wrapper:
        name = self._selector.id_of(collector)
        is_recorded = not self._selector.leaves_out(collector)
        if is_recorded:
            self._send("test-began", id=name, is_collector=True)
        outcome = yield
        if not is_recorded or outcome.excinfo:  # that ends the session, which then says why
            return
        report, self._result = outcome.get_result(), {"status": "passed"}
        self._note(report, "collect")
        self._note_exception(report, getattr(report, "call", None), collector)
        if not name and report.failed:  # before pytest 8, a conftest.py in any folder fails here
            self.startup_error = self._result.get("exception")
        self._end(name, is_collector=True)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: Any) -> None:
        ids = self._selector.ids
        self._send_after_output(
            "collected", json.dumps([ids[i] for i in session.items if i in ids])
        )

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Wrapper:
        name = self._selector.ids.get(item) or self._selector.id_of(item)
        self._result = {}
        self._send("test-began", id=name, is_collector=False)
        outcome = yield
        if outcome.excinfo:  # as from `pytest.exit`
            exception = self._describe(outcome.excinfo[1], self._own_folder(item))
            self._result = {"status": "failed", "phase": "call", "exception": exception}
        self._end(name, is_collector=False)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Wrapper:
        outcome = yield
        if not outcome.excinfo:
            self._note_exception(outcome.get_result(), call, item)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.outcome == "rerun":  # pytest-rerunfailures goes by the last try
            self._result = {}
        else:
            # pytest-forked has a phase of its own for a crash.
            self._note(report, report.when if report.when in ("setup", "teardown") else "call")

    def _note(self, report: Any, phase: str) -> None:
        """Take a report into the result, if it is worse than those before it."""
        status = _status_of(report, phase)
        is_subtest = hasattr(report, "context")
        if (status == "passed" and phase not in ("call", "collect")) or (
            is_subtest and not report.failed
        ):
            return
        if report.failed:
            self._tracebacks.append(report.longreprtext[-_MAX_TRACEBACK:])
        earlier = self._result.get("status")
        if not earlier or _STATUSES.index(status) > _STATUSES.index(earlier):
            self._result.update(status=status, phase=phase, reason=_reason_in(report)[:_MAX_REASON])

    def _note_exception(self, report: Any, call: Any, node: Any) -> None:
        if report.failed and call and call.excinfo and "exception" not in self._result:
            self._result["exception"] = self._describe(call.excinfo.value, self._own_folder(node))

    def _own_folder(self, node: Any) -> str:
        """Where the user's code is: the project, or else the folder of an installed test."""
        path = str(getattr(node, "path", None) or node.fspath)
        return self._folder if path.startswith(self._folder) else os.path.dirname(path)

    @staticmethod
    def _describe(error: BaseException, folder: str) -> Optional[Dict[str, Any]]:
        while type(error).__name__ in _WRAPPERS and (error.__cause__ or error.__context__):
            error = error.__cause__ or error.__context__ or error
        with suppress(Exception):  # the test may have patched anything
            return describe_exception(_without_doctest(error), folder)
        return None

    def _end(self, name: str, is_collector: bool) -> None:
        result = dict(self._result or _NOT_CALLED, id=name, is_collector=is_collector)
        self.has_seen_failure |= result.get("status") in ("error", "failed")
        tracebacks, self._tracebacks = "\n".join(self._tracebacks[:5]), []
        self._send_after_output("test-ended", tracebacks, test=result)

    def _send_after_output(self, event: str, text: str, **details: Any) -> None:
        """Send an event that ends a log, once the supervisor has all that was printed for that."""
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):
                stream.flush()
        for descriptor in self._output:
            wait_until_read(descriptor)
        self._send(event, text.encode(errors="replace"), wait=True, **details)


def _without_doctest(error: BaseException) -> BaseException:
    """What an example has raised, or its mismatch as a failed assertion. Others stay."""
    if type(error).__name__ == "MultipleDoctestFailures":
        error = vars(error)["failures"][0]
    if isinstance(error, doctest.UnexpectedException):
        return error.exc_info[1]
    if isinstance(error, doctest.DocTestFailure):
        return AssertionError(f"Expected {error.example.want.strip()}, got {error.got.strip()}")
    return error


def _status_of(report: Any, phase: str) -> str:
    """pytest's own word for a report, as it counts them in its last line."""
    if report.failed:
        return "failed" if phase == "call" else "error"
    if hasattr(report, "wasxfail"):
        return "xfailed" if report.skipped else "xpassed"
    return "skipped" if report.skipped else "passed"


def _reason_in(report: Any) -> str:
    """Why a test is skipped or expected to fail, or the text of a failure without an exception."""
    if hasattr(report, "wasxfail"):
        return str(report.wasxfail).replace("reason: ", "", 1)
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[-1]).replace("Skipped: ", "", 1)
    return report.longrepr if isinstance(report.longrepr, str) else ""
