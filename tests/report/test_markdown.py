import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from paddle_matrix.report import markdown
from paddle_matrix.report.markup import prose
from paddle_matrix.results.evidence import Failure
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.text import one_line
from tests.support.records import HOSTILE, cell, large_matrix, overview_of

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def tokens_of(text):
    return [inner for token in PARSER.parse(text) for inner in (token, *(token.children or ()))]


def test_a_scripts_text_stays_text(tmp_path):
    failure = Failure(
        exception=HOSTILE, message=HOSTILE, script_line=1, script_code=HOSTILE, cause=HOSTILE
    )
    about = dict.fromkeys(["scenario", "title", "source", "diagnosis", "path"], HOSTILE)
    cells = [
        cell("1.6.1", "not-run", scenario=HOSTILE, reason=HOSTILE),
        cell("1.7.2", "error", scenario=HOSTILE, failure=failure),
    ]
    text = markdown.render(overview_of(tmp_path, *cells, scripts=[ScriptInfo(**about)]))

    tokens = tokens_of(text)
    assert not {"html_inline", "html_block", "link_open", "image"} & {
        token.type for token in tokens
    }
    assert not any(re.search(r"@\w|#\d|https:/", t.content) for t in tokens if t.type == "text")
    assert [token.type for token in tokens].count("td_open") == 7
    assert [token.tag for token in tokens if token.type == "heading_open"] == ["h1", *["h2"] * 5]
    assert not re.search("[\x00\x1b]", text)


@given(st.text("ab1 _*[]()<>&|\\~#-+.!:=@$", min_size=1))
def test_prose_reads_back_as_it_was_written(text):
    shown = "".join(token.content for token in tokens_of(prose(text)) if token.type == "text")
    assert shown.replace("\u200b", "") == one_line(text)


def test_equal_outcomes_give_equal_bytes(tmp_path):
    one = [cell("1.6.1", "error", seconds=1), cell("1.7.2", "error")]
    other = [
        cell("1.7.2", "error", cached=True, runs=["error"] * 2),
        cell("1.6.1", "error", seconds=9),
    ]
    assert markdown.render(overview_of(tmp_path, *one)) == markdown.render(
        overview_of(tmp_path, *other)
    )


def test_a_workaround_is_named_only_where_it_was_seen_to_pass(tmp_path):
    failing = [cell("1.6.1", "error"), cell("1.7.2", "error")]
    untried = cell("1.6.1", "not-run", variant="workaround")
    assert "Workaround" not in markdown.render(overview_of(tmp_path, *failing, untried))
    passing = cell("1.7.2", "pass", variant="workaround")
    text = markdown.render(overview_of(tmp_path, *failing, untried, passing))
    assert "`workaround` passed where the failure occurs, on 1.7.2 (CPU)." in text


def test_a_wide_table_folds_equal_neighbours(tmp_path):
    cells = [c for c in large_matrix(13) if c.scenario == "scenario-012"]
    header = next(
        line
        for line in markdown.render(overview_of(tmp_path, *cells)).split("\n")
        if "Verdict" in line
    )
    assert [part.strip() for part in header.split("|")[3:-1]] == [
        "1.5.0–1.8.2 CPU",
        "1.8.3–3.4.0 CPU",
    ]


def test_a_large_report_fits_and_says_what_it_left_out(tmp_path):
    surprise = cell("3.3.1", "error", scenario="zz-last", unexpected="pass")
    overview = overview_of(tmp_path, *large_matrix(600), surprise)
    text = markdown.render(overview)
    assert len(text.encode()) <= markdown.COMMENT_LIMIT
    assert re.search(r"Left out for size: \d+ rows", text)
    assert re.search(r"Left out for size: the details of \d+ scenarios", text)
    assert "## zz-last" in text
    assert "left out" not in markdown.render(overview, markdown.SUMMARY_LIMIT).lower()


def test_what_concerns_the_whole_scenario_is_not_put_under_a_variant(tmp_path):
    cells = cell("1.7.2", "error"), cell("1.7.2", "pass", variant="workaround")
    whole, _, variant = markdown.render(overview_of(tmp_path, *cells)).partition("### workaround")
    assert "**Workaround:**" in whole
    assert "paddle-matrix run" in whole
    assert "**passes**" in variant


def tables_of(text):
    """Each table as rows of texts."""
    blocks = (block for block in text.split("\n\n") if block.startswith("|"))
    return [
        [[part.strip() for part in line.split("|")[1:-1]] for line in block.split("\n")]
        for block in blocks
    ]


def test_the_first_table_answers_for_each_reported_bug(tmp_path):
    on_gpu, anywhere = {"cudnn": "7.3", "outcome": "error"}, {"outcome": "crash"}
    overview = overview_of(
        tmp_path,
        cell("1.7.2", "crash", scenario="a"),
        cell("1.8.5", "crash", scenario="a"),
        cell("1.7.2", "pass", scenario="a", variant="workaround"),
        cell("1.8.5", "error", scenario="a", variant="workaround"),
        cell("1.7.2", "pass", scenario="b"),
        cell("1.7.2", "not-run", "7.3", scenario="b", reason="No GPU. Get one."),
        cell("1.7.2", "pass", scenario="b", variant="workaround"),
        scripts=[
            ScriptInfo(scenario="a", expect=[anywhere]),
            ScriptInfo(scenario="a", variant="workaround"),
            ScriptInfo(scenario="b", expect=[on_gpu]),
            ScriptInfo(scenario="b", variant="workaround"),
        ],
    )
    text = markdown.render(overview)
    bugs, matrix = tables_of(text)
    assert [(row[0], row[1], row[3]) for row in bugs[2:]] == [
        (
            "a",
            "**reproduced**",
            "The workaround holds on 1.7.2 (CPU), but does not hold on 1.8.5 (CPU).",
        ),
        ("b", "**not checked**", "The workaround was not checked."),
    ]
    assert matrix[0] == ["Script", "Verdict", "1.7.2 CPU", "1.8.5 CPU"]
    assert [row[1] for row in matrix[4:]] == ["not checked", "not checked"]
    assert "- 1.7.2 (cuDNN 7.3): No GPU. Get one." in text
    assert "**Workaround:**" not in text
    assert len(overview.results.cells) == 7
