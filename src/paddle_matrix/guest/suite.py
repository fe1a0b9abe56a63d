"""Runs pytest in this process, and tells the supervisor of each test as it begins and ends."""

import json
import os
import sys
from typing import Any, Callable, Dict

from .adaptations import Adapter
from .captured import capture_into_files
from .data_links import disguise_links
from .installation import install
from .os_text import to_os

_COMPLETED = (0, 1, 5)  # pytest's exit statuses for: all passed, some failed, none was collected
_SOME_FAILED, _USAGE_ERROR = 1, 4


def run_suite(job: Dict[str, Any], send: Callable[..., None]) -> None:
    """Run the job's tests. Raises `SystemExit`, with 0 if pytest got through, failures or not."""
    folder = os.getcwd()
    with open(to_os(job["script"]), encoding="utf-8") as stream:
        plan = json.load(stream)
    os.unlink(stream.name)  # a process that goes on in this folder gets another
    if plan["installation"]:
        install(plan["installation"], folder)
    disguise_links(job["data_links"], os.path.dirname(folder))
    adapter = Adapter(job, folder, send)
    adapter.install()
    import pytest  # only now, since the project may bring plugins

    from .pytest_fixtures import Fixtures
    from .pytest_recording import ResultRecorder
    from .pytest_selection import KeepGoing, PlanSelector

    # Make the process look as it does under `python -m pytest`.
    main = sys.modules["__main__"].__file__ = os.path.join(pytest.__path__[0], "__main__.py")
    sys.argv = [main, *map(to_os, job["arguments"])]
    capture_into_files(os.path.dirname(folder))
    selector, fixtures = PlanSelector(plan, folder), Fixtures(plan["fatal_fixtures"], send)
    recorder = ResultRecorder(selector, fixtures, folder, send, adapter)
    status = int(pytest.main(plugins=[KeepGoing(), selector, fixtures, recorder]))
    is_whole = plan["tests"] is None and not plan["skip"]  # a part may miss a limit on coverage
    fails_without_test = is_whole and status == _SOME_FAILED and not recorder.has_seen_failure
    failed = status not in _COMPLETED or fails_without_test or bool(recorder.startup_error)
    ending = "exited" if failed else "finished"
    script = {
        "ending": "raised" if recorder.startup_error else ending,
        "exception": recorder.startup_error,
        "used_gpu": adapter.used_gpu(),
        "is_misused": status == _USAGE_ERROR and not recorder.startup_error,
        "fails_without_test": fails_without_test,
    }
    send("ended", failed=failed, script=script)
    raise SystemExit(status if failed else 0)
