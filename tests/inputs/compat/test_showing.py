"""Made-up pairs, in every format."""

from xml.etree.ElementTree import fromstring

import pytest
from markdown_it import MarkdownIt

from paddle_matrix.cli.compat import compat_lines
from paddle_matrix.config.compat import CompatSettings
from paddle_matrix.inputs.compat.showing.view import compat_views
from paddle_matrix.report import html, junit, markdown
from paddle_matrix.results.compat import CompatInfo, Pair
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import Results, ScriptInfo
from paddle_matrix.session.inputs import concluded
from paddle_matrix.session.publishing import make_overview
from tests.support.records import HOSTILE, cell

RELEASES = ("2.0.2", "2.1.3", "2.2.2", "2.3.2", "2.4.2", "2.5.2", "2.6.2", "3.0.0", "3.3.1")


@pytest.fixture
def overview(tmp_path):
    def load(file, saved_on, loaded_on):
        answer = "same" if saved_on == loaded_on else ("differs", "fails")[len(file) % 2]
        words = dict.fromkeys(("detail", "cause", "inputs"), f"{file} {HOSTILE}")
        place = {"saved_on": saved_on, "loaded_on": loaded_on, "environment": f"{loaded_on}-cpu"}
        pair = Pair(**place, **words, file=file, loader="jit.load", answer=answer)
        return cell(loaded_on, "pass", variant=f"{file} {saved_on}", pair=pair)

    files = [HOSTILE, *(f"models/number-{n}/inference" for n in range(30))]
    cells = [load(file, one, other) for file in files for one in RELEASES for other in RELEASES]
    script = ScriptInfo(scenario="bug", compat=CompatInfo(settings=CompatSettings(save=HOSTILE)))
    folder = ResultFolder(tmp_path)
    return make_overview(concluded(Results(cells=cells, scripts=[script]), folder), folder)


def test_a_users_text_stays_text_and_each_format_keeps_its_size(overview):
    text = markdown.render(overview)
    page = MarkdownIt("gfm-like", {"linkify": False}).render(text)
    assert len(text.encode()) <= markdown.COMMENT_LIMIT
    assert "Can I go back?" in page
    both = page + html.render(overview)
    assert ("<img" in both, "<script>a" in both) == (False, False)
    assert fromstring(junit.render(overview)).get("tests") == str(31 * len(RELEASES) ** 2)
    (view,) = compat_views(overview)
    lines = "\n".join(compat_lines(view)).split("\n")
    assert not [line for line in lines if line.lstrip().startswith("::") or "\0" in line]
