"""The manual's examples are run or validated."""

import re
import runpy
import shutil
import sys
from pathlib import Path
from xml.etree.ElementTree import fromstring

import pytest

from paddle_matrix._version import VERSION
from paddle_matrix.catalog.own_builds import project_catalog
from paddle_matrix.cli.main import cli
from paddle_matrix.config.header import Header, parse_header
from paddle_matrix.config.matrix import load_project
from paddle_matrix.config.options import Options
from paddle_matrix.planning.plan import make_plan
from paddle_matrix.planning.resolver import Resolver
from paddle_matrix.vocabulary import ADAPTATIONS, Outcome, Verdict
from tests.support.cards import nvidia_smi
from tests.support.manual import (
    CHINESE_README,
    EXAMPLES,
    MANUAL,
    PAGES,
    README,
    anchors_of,
    blocks,
    commands_in,
    examples_of,
    fences,
)
from tests.support.product import ROOT

# These pages need no image that the other quick tests do not build.
QUICK_PAGES = ("read-a-report.md", "manage-disk.md")


@pytest.fixture
def without_gpu(tmp_path, monkeypatch):
    """The manual shows the output of a machine with no GPU."""
    monkeypatch.setenv("PATH", nvidia_smi(tmp_path)["PATH"])


# A `bash` block needs a project of the reader's, so it is only parsed.
@pytest.mark.parametrize(
    "words", commands_in("".join([*blocks("sh"), *blocks("bash")])), ids=" ".join
)
def test_commands_parse(words):
    assert cli.commands[words[0]].make_context(words[0], words[1:]).args == []


@pytest.mark.parametrize("text", blocks("yaml"))
def test_matrices_can_be_planned(product, index, text):
    project = load_project(product.write("matrix.yaml", text))
    assert make_plan([], project, Options(), Resolver(project_catalog(project), index)).environments


def test_the_header_example_shows_every_key():
    (text,) = (block for block in blocks("python") if block.startswith("# /// script\n# dep"))
    assert parse_header(text, ROOT).model_fields_set == set(Header.model_fields)


@pytest.mark.slow
def test_the_api_example_runs(docker_product, monkeypatch, capsys):
    (text,) = (block for block in blocks("python") if "import api" in block)
    shutil.copy(EXAMPLES / "bug.py", docker_product.folder)
    monkeypatch.chdir(docker_product.folder)
    exec(text, {})
    assert capsys.readouterr().out.startswith("bug changed")


@pytest.mark.timeout(3600)
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.stem, marks=[] if page.name in QUICK_PAGES else pytest.mark.slow)
        for page in MANUAL
        if examples_of(page)
    ],
)
def test_the_examples_of_a_page_run_and_print_what_it_shows(
    page, docker_product, github, without_gpu
):
    folder = docker_product.folder
    shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
    for report in blocks("markdown", [page]):
        docker_product.write("issue.md", report)
    github.path = "/repos/PaddlePaddle/Paddle/issues/24309"
    github.issue["body"] = (folder / "issue.md").read_text("utf-8")
    for example in examples_of(page):
        example.check(folder, Path(sys.executable).parent)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors_of(path), f"{target}#{anchor}"


def test_every_page_is_listed():
    index = README.read_text("utf-8") + (ROOT / "docs/README.md").read_text("utf-8")
    names = (page.relative_to(ROOT / "docs").as_posix() for page in MANUAL)
    assert [name for name in names if name not in index] == []


def test_the_chinese_readme_has_the_same_commands_and_output():
    def code(page):  # the comments after commands are translated
        return [
            (language, re.sub(r"(?m)^(nox .*?) +#.*$", r"\1", text))
            for language, text in fences(page)
        ]

    assert code(CHINESE_README) == code(README)
    english, chinese = (
        set(re.findall(r"docs/[\w/.#-]+", page.read_text("utf-8")))
        for page in (README, CHINESE_README)
    )
    assert chinese == english


def test_the_files_in_the_readme_are_those_of_the_manual():
    files = re.findall(r"cat > (\S+) <<'EOF'\n(.*?)EOF", README.read_text("utf-8"), re.DOTALL)
    assert len(files) == 3
    assert [name for name, text in files if text != (EXAMPLES / name).read_text("utf-8")] == []


@pytest.mark.parametrize("page", ["docs/architecture.md", "CONTRIBUTING.md"])
def test_the_pages_for_contributors_name_only_files_that_exist(page):
    text = (ROOT / page).read_text("utf-8")
    paths = set(re.findall(r"`(\w+(?:/\w+)*(?:\.py|\.toml|/))`", text))
    paths -= {"bug.py", "report/NAME.py", "command.py", "__init__.py"}
    roots = (ROOT, ROOT / "src/paddle_matrix")
    assert paths
    assert [path for path in paths if not any((root / path).exists() for root in roots)] == []


def test_the_tree_of_the_architecture_has_every_package():
    (tree,) = blocks("text", [ROOT / "docs/architecture.md"])
    source = ROOT / "src/paddle_matrix"
    packages = {path.parent.name for path in source.glob("*/__init__.py")}
    packages |= {path.parent.name for path in source.glob("*/*/__init__.py")}
    assert {name for name in packages if f"{name}/" not in tree} == set()


def test_every_word_of_the_vocabulary_is_explained():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    assert [
        word
        for word in (*Outcome, *Verdict, *ADAPTATIONS, *cli.commands)
        if f"`{word}" not in manual
    ] == []


def test_the_table_of_releases_is_current():
    page = runpy.run_path(str(ROOT / "docs/releases.py"))["page"]()
    assert page == (ROOT / "docs/reference/releases.md").read_text("utf-8")


def test_the_picture_shows_what_a_run_prints(engine, without_gpu):
    def texts(svg):
        return [element.text for element in fromstring(svg).iterfind(".//{*}text")]

    drawn = runpy.run_path(str(ROOT / "docs/picture.py"))["picture"]()
    assert texts(drawn) == texts((ROOT / "docs/picture.svg").read_text("utf-8"))


def test_the_changelog_starts_with_this_version():
    assert re.search(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"))[1] == VERSION
