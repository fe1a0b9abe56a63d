import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from paddle_matrix.report import html
from paddle_matrix.results.failure import Failure
from paddle_matrix.results.model import ScriptInfo
from tests.support.records import HOSTILE, cell, large_matrix, overview_of


@pytest.fixture(scope="module")
def browser():
    program = next(
        filter(None, map(shutil.which, ["google-chrome", "chromium", "chromium-browser"])), None
    )
    if program is None:
        pytest.skip("neither Chromium nor Chrome is installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, and fails the test if the page asks for anything or runs foreign code."""
    page, events = browser.new_page(viewport={"width": 1440, "height": 900}), []
    page.on("request", lambda request: events.append(request.url))
    for kind in ("dialog", "pageerror", "console"):
        page.on(kind, lambda event: events.append(event))
    path = tmp_path / "report.html"

    def show(*cells, **more):
        path.write_text(html.render(overview_of(tmp_path, *cells, **more)), "utf-8")
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert events == [path.as_uri()]


def test_a_cell_opens_its_failure_log_and_command_as_text(show, tmp_path):
    (tmp_path / "a.log").write_text(f"</script>{HOSTILE}")
    failed = cell("1.7.2", "error", scenario=HOSTILE, failure=Failure(message=HOSTILE), log="a.log")
    page = show(
        cell("1.6.1", "pass", scenario=HOSTILE),
        failed,
        scripts=[ScriptInfo(scenario=HOSTILE, title=HOSTILE, path="my bug.py")],
    )
    page.click("#matrix button.error")
    assert "<script>alert(1)</script>" in page.inner_text("#cell-summary")
    assert page.inner_text("#cell-log").startswith("</script>a|b")
    assert (
        page.inner_text("#cell-command")
        == "paddle-matrix run 'my bug.py' --paddle 1.7.2 --device cpu"
    )
    assert page.locator("img").count() == 0
    assert page.text_content(".boundary em") == "regressed: 1.6.1 → 1.7.2"


def test_filters(show):
    page = show(
        *(cell("1.6.1", "pass", scenario=name) for name in ("differs", "unexpected", "unrun")),
        cell("1.7.2", "error", scenario="differs"),
        cell("1.7.2", "pass", scenario="unexpected", unexpected="error"),
        cell("1.7.2", "not-run", scenario="unrun"),
    )
    for name in ("differs", "unexpected", "unrun"):
        page.check(f"input[value={name}]")
        assert page.locator("#matrix tbody tr:visible th").all_inner_texts() == [name]
        assert page.locator("section:not([hidden])").count() == 1
        page.uncheck(f"input[value={name}]")
    page.fill("#search", "UN")
    assert page.inner_text("#shown") == "2 of 3 scripts"


def test_drifting_numbers_are_plotted(show, tmp_path):
    cells = []
    for release, value in (("1.6.1", 1.0), ("1.7.2", 1.0), ("1.8.5", 3.0)):
        np.savez(tmp_path / f"{release}.npz", loss=value)
        cells.append(cell(release, "pass", log=f"{release}.log", outputs=str(value)))
    points = show(*cells).locator("svg circle title").all_text_contents()
    assert points == ["1.6.1 CPU: 0", "1.7.2 CPU: 0", "1.8.5 CPU: 2"]


def test_every_release_fits_the_window_in_light_and_dark(show):
    page = show(*large_matrix())
    assert page.locator("#matrix").bounding_box()["width"] < 1400
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.locator("body").evaluate("e => getComputedStyle(e).backgroundColor"))
    assert len(backgrounds) == 2
    assert len(set(html.SIGNS.values())) == len(html.SIGNS)
