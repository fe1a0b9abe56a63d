import numpy as np
import pytest

from paddle_matrix.report import html
from paddle_matrix.report.differences import marked
from paddle_matrix.results.bug_reports import Explanation, PastedReport, Versions
from paddle_matrix.results.evidence import Failure, Hint
from paddle_matrix.results.model import ScriptInfo
from tests.support.records import HOSTILE, cell, large_matrix, overview_of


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


def test_a_scripts_section_shows_its_text_as_text(show):
    text = f"{{0}} {HOSTILE}"
    said = Explanation(failure=Failure(), environment=Versions())
    pasted = PastedReport(said=said, language="en", added=[text])
    hint = Hint(id="a", **dict.fromkeys(["title", "remedy", "evidence", "source"], text))
    page = show(
        *(
            cell(release, "error", failure=Failure(location=f"{text}.cc:{line}"), hints=[hint])
            for line, release in enumerate(["1.6.1", "1.7.2"])
        ),
        scripts=[ScriptInfo(scenario="bug", diagnosis=text, pasted=pasted)],
    )
    section = page.locator("section.scenario")
    assert "Added to the reporter's code: {0} a|b `c`" in section.text_content()
    assert section.locator("b").all_text_contents()[1:] == ["The author's diagnosis", "Hint"]
    assert section.locator("img, script, a").count() == 0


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


def visible_rows(page):
    return page.locator("#matrix tbody tr:visible th").all_inner_texts()


def test_rows_are_filtered_by_verdict_and_by_what_is_blamed(show):
    def cells(name, fails):
        return [
            cell(r, "error" if fails(r, n) else "pass", scenario=name, axes={"numpy": n})
            for r in ("3.3.0", "3.3.1")
            for n in ("2.3.5", "2.4.6")
        ]

    page = show(
        *cells("fine", lambda *_: False),
        *cells("numpy", lambda _, numpy: numpy == "2.4.6"),
        *cells("paddle", lambda release, _: release == "3.3.1"),
    )
    page.select_option("[data-rows=verdict]", "passes")
    assert visible_rows(page) == ["fine"]
    page.select_option("[data-rows=verdict]", "")
    page.select_option("[data-rows=axis]", "numpy")
    assert visible_rows(page) == ["numpy"]

    page.select_option("[data-columns=numpy]", "2.4.6")
    assert page.locator("#matrix .group:visible").all_inner_texts() == ["CPU\nNumPy 2.4.6"]
    assert page.locator("#matrix button:visible").all_inner_texts() == ["✕", "✕"]
    page.locator("#matrix button:visible").first.click()
    assert page.inner_text("#cell-title") == "numpy on 3.3.0 CPU, NumPy 2.4.6"


@pytest.mark.parametrize("width", [1440, 360])
def test_a_bug_that_needs_a_gpu_leads_the_page_as_not_checked(show, width):
    rule = {"cudnn": "7.3", "outcome": "error"}
    page = show(
        cell("1.7.2", "pass", scenario=HOSTILE),
        cell("1.7.2", "not-run", "7.3", scenario=HOSTILE, reason="No GPU. Use `--device cpu`."),
        scripts=[ScriptInfo(scenario=HOSTILE, title="x" * 200, expect=[rule])],
    )
    page.set_viewport_size({"width": width, "height": 900})
    assert page.locator("table").first.locator(".answer").inner_text() == "not checked"
    assert page.locator("#matrix td.verdict").inner_text() == "not checked"
    assert page.locator("#matrix .release").count() == 1
    assert "1.7.2 (cuDNN 7.3): No GPU. Use --device cpu." in page.inner_text("header")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_long_page_starts_with_what_matters_and_can_find_the_rest(show):
    passing = [cell("3.3.1", "pass", scenario=f"s{number:03}") for number in range(450)]
    page = show(*passing, cell("3.3.1", "crash", scenario="zz"))
    assert (len(visible_rows(page)), visible_rows(page)[0]) == (200, "zz")
    page.click("#matrix button.crash")
    assert page.inner_text("#cell-summary") == "crash"
    page.click("#close")
    page.click("#more")
    assert len(visible_rows(page)) == 400
    page.fill("#search", "s449")
    assert page.locator("section:not([hidden]) h2").all_text_contents() == ["s449"]


def test_the_parts_of_two_outputs_that_differ_are_marked():
    pieces = list(marked("loss 0.41, step 3", "loss 0.20, step 3"))
    assert pieces == [("loss ", False), ("0.41", True), (", step 3", False)]


def test_many_reported_bugs_do_not_bury_the_grid(show):
    names = [f"s{number:02}" for number in range(30)]
    scripts = [ScriptInfo(scenario=name, reported=[{"outcome": "crash"}]) for name in names]
    cells = [cell("3.3.1", "crash" if n == "s29" else "pass", scenario=n) for n in names]
    page = show(*cells, scripts=scripts)
    answers = page.locator(".answer:visible").all_inner_texts()
    assert answers == ["reproduced", *["not reproduced"] * 19]
    page.click("#bugs summary")
    assert page.locator(".answer:visible").count() == 30
