"""The plugin of `suite.py` that reports each result. It works with pytest 6 and later."""

import doctest
import json
import os
import sys
from contextlib import suppress
from typing import Any, Callable, Dict, List, Optional

import pytest

from .adaptations import Adapter
from .exceptions import describe_exception
from .pytest_fixtures import Fixtures
from .pytest_selection import PlanSelector, Wrapper
from .streams import wait_until_read

_MAX_OUTPUT = 512 << 10
_MAX_REASON = 300
_MAX_TRACEBACK = 20_000
# The attribute of a report that describes its exception. pytest-forked sends it along.
_EXCEPTION = "paddle_matrix_exception"
_WRAPPERS = ("CollectError", "ConftestImportFailure")  # pytest's own, around the one that matters
# What a test ends as, if its setup, call, subtests and teardown differ: the last of these.
_STATUSES = ("passed", "xpassed", "skipped", "xfailed", "error", "failed")
_NOT_CALLED = {
    "status": "missing",
    "reason": "pytest did not call this test. Check pytest's arguments.",
}


class ResultRecorder:
    """Sends an event before and after each test, and each folder, file or class."""

    def __init__(
        self,
        selector: PlanSelector,
        fixtures: Fixtures,
        folder: str,
        send: Callable[..., None],
        adapter: Adapter,
    ) -> None:
        self._selector, self._fixtures, self._folder, self._send = selector, fixtures, folder, send
        self._adapter, self._has_used_gpu = adapter, False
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
            terminal.showfspath = terminal._show_progress_info = False
            vars(session.config.option).update(no_header=True, no_summary=True)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_report_teststatus(self) -> Wrapper:
        outcome = yield
        outcome.force_result((outcome.get_result()[0], "", ""))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Wrapper:
        name = self._selector.id_of(collector)
        is_recorded = not self._selector.leaves_out(collector)
        if is_recorded:
            self._send("test-began", id=name, is_collector=True)
        outcome = yield
        if not is_recorded or outcome.excinfo:  # that ends the session, which then says why
            return
        report, self._result = outcome.get_result(), {"status": "passed"}
        self._attach_exception(report, getattr(report, "call", None), collector)
        self._send_captured(report, "")
        self._note(report, "collect")
        if not name and report.failed:  # before pytest 8, a conftest.py in any folder fails here
            self.startup_error = self._result.get("exception")
        self._end(name, is_collector=True)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self, session: Any) -> Wrapper:
        outcome = yield
        if not outcome.excinfo:  # or the list would lack the tests of the remaining files
            ids, slots = self._selector.ids, self._selector.slots
            tests = {ids[item]: slots.get(item) for item in session.items if item in ids}
            self._send_after_output("collected", json.dumps(tests))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Wrapper:
        name = self._selector.ids.get(item) or self._selector.id_of(item)
        self._result = {}
        self._adapter.forget_requests()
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
            self._attach_exception(outcome.get_result(), call, item)

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._send_captured(report, f" {report.when}")
        if report.outcome == "rerun":  # pytest-rerunfailures goes by the last try
            self._result = {}
        else:
            # pytest-forked has a phase of its own for a crash.
            self._note(report, report.when if report.when in ("setup", "teardown") else "call")

    def _note(self, report: Any, phase: str) -> None:
        """Take a report into the result, if it is worse than those before it."""
        status = _status_of(report, phase)
        is_subtest = hasattr(report, "context")
        if status == "passed" and phase not in ("call", "collect"):
            return
        if is_subtest and not report.failed:
            return
        if report.failed:
            self._tracebacks.append(report.longreprtext[-_MAX_TRACEBACK:])
            if not self._result.get("exception"):
                self._result["exception"] = getattr(report, _EXCEPTION, None)
        earlier = self._result.get("status")
        if not earlier or _STATUSES.index(status) > _STATUSES.index(earlier):
            self._result.update(status=status, phase=phase, reason=_reason_in(report)[:_MAX_REASON])

    def _attach_exception(self, report: Any, call: Any, node: Any) -> None:
        if report.failed and call and call.excinfo:
            setattr(report, _EXCEPTION, self._describe(call.excinfo.value, self._own_folder(node)))

    def _send_captured(self, report: Any, phase: str) -> None:
        """Add to the log what pytest has captured in one phase, which a crash would lose."""
        titles = [f"Captured stdout{phase}", f"Captured stderr{phase}"]
        titles += ["captured stdout", "captured stderr"]  # as pytest-forked has them
        for text in (text for title, text in report.sections if title in titles):
            self._send("captured", text[-_MAX_OUTPUT:].encode(errors="replace"))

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
        self._has_used_gpu = self._has_used_gpu or self._adapter.used_gpu()
        result.update(self._fixtures.take_news(), used_gpu=self._has_used_gpu)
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
