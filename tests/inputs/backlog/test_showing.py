"""The backlog's table in Markdown and in a real browser."""

import re
from pathlib import Path

from paddle_matrix import api
from tests.support.backlogs import MIXED, report

HOSTILE = report("abs").replace("abs fails", "<img src=x> | @all [a](b)")


def test_the_table_is_by_what_to_do_next_and_can_be_drawn_again(backlog):
    backlog(MIXED | {"hostile": HOSTILE})
    text = Path("reports/report.md").read_text("utf-8")
    assert re.findall(r"^### (.*)|^\| ?([a-z-]+) ?\| ", text, re.M) == [
        ("Can be closed (1)", ""),
        ("", "mended"),
        ("Still broken (3)", ""),
        *[("", name) for name in ("regression", "hostile", "live")],
        ("Not reproduced (1)", ""),
        ("", "never"),
        ("Not checked (1)", ""),
        ("", "on-gpu"),
        ("Needs information (1)", ""),
        ("", "empty"),
    ]
    assert r"&lt;img src=x&gt; \| @&#8203;all \[a\](b)" in text
    api.report([Path("reports")], out=Path("elsewhere"))
    assert Path("elsewhere/report.md").read_text("utf-8") == text


def test_the_page_filters_by_group_and_tells_a_fixed_bug_from_a_live_one(backlog, browser):
    backlog(MIXED | {"hostile": HOSTILE}, formats=("html",))
    page = browser.new_page()
    page.goto(Path("reports/report.html").resolve().as_uri())
    rows, badge = page.locator("#backlog tbody tr:visible"), "#backlog tbody tr:visible .answer"
    assert (rows.count(), page.locator("img").count()) == (7, 0)
    colours = []
    for label, number in (("Can be closed", 1), ("Still broken", 3)):
        page.get_by_label(label).check()
        assert rows.count() == number
        colours.append(page.locator(badge).first.evaluate("b => getComputedStyle(b).background"))
    assert colours[0] != colours[1]


def test_the_headline_counts_the_groups_unless_scripts_have_run_too(backlog, product):
    backlog(MIXED)
    summary = "6 reports, on releases up to 3.3.1: 1 can be closed, 2 still broken"
    assert product.report().split("\n\n")[1].startswith(f"**{summary}")
    assert product.report().count(summary) == 1
    api.run([product.write("a.py", "pass")], api.Options(paddle="3.3.1", device="cpu"))
    assert product.report().split("\n\n")[1].startswith("**Ran ")
    assert product.report().count(summary) == 1
