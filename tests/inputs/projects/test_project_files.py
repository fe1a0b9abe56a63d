"""Which of a project's files go along."""

import shutil
import subprocess
from pathlib import Path

import pytest

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.projects import project_files
from paddle_matrix.inputs.projects.archives import unpacked
from paddle_matrix.inputs.projects.project_files import ProjectFiles, missed_files
from tests.support.notes import Notes
from tests.support.server import tar_of, zip_of

FILES = {
    ".gitignore": "*.log\nbuild/\n",
    ".coveragerc": "",
    "a.log": "",
    "build/b.py": "",
    "数据/c.txt": "",
    "tests/.gitignore": "!kept.log\nlocal.py",
    "tests/kept.log": "",
    "tests/local.py": "",
    "tests/__pycache__/d.pyc": "",
    "env/pyvenv.cfg": "",
    "out/report.md": "",
}
TAKEN = {".coveragerc", ".gitignore", "tests/.gitignore", "tests/kept.log", "数据/c.txt"}


HIDDEN = (".env", ".aws/credentials", "tests/deep/.netrc", ".github/new.yml")


def names(product, *patterns, arguments=()):
    found = ProjectFiles(product.folder, product.folder / "out", (), patterns, arguments)
    return {companion.name for companion in found.companions()}


@pytest.fixture
def project(product):
    for name, text in FILES.items():
        product.write(name, text)
    return product


def git(product, *words):
    subprocess.run(["git", *words], cwd=product.folder, check=True, capture_output=True)


def test_ignored_files_stay_behind_with_a_repository_or_without(project):
    assert names(project) == TAKEN
    git(project, "init")
    assert names(project) == TAKEN


def test_an_ignored_file_goes_along_if_it_is_tracked_or_asked_for(project):
    git(project, "init")
    git(project, "add", "--force", "a.log", ".coveragerc")
    (project.folder / ".coveragerc").unlink()
    assert names(project, "build") == TAKEN - {".coveragerc"} | {"a.log", "build/b.py"}


@pytest.mark.parametrize("has_repository", [True, False])
def test_hidden_files_stay_behind_unless_they_are_named(project, has_repository):
    for name in (*HIDDEN, ".pytest.ini", ".ci.ini"):
        project.write(name, "secret")
    project.write("results/.gitkeep", "")
    if has_repository:
        git(project, "init")
    usual = TAKEN | {".pytest.ini", "results/.gitkeep", "tests/deep"}
    assert names(project, arguments=["--ignore=.env"]) == usual
    assert names(project, "*", "tests/**/*").isdisjoint(HIDDEN)
    assert names(project, ".aws", "**/.netrc", arguments=["-c", ".ci.ini"]) - usual == {
        ".aws/credentials",
        "tests/deep/.netrc",
        ".ci.ini",
    }


def test_of_a_hidden_folder_only_the_tracked_files_go_along(project):
    for name in (
        *HIDDEN,
        ".github/old.yml",
        ".dotfiles/token",
        "vendored/.env",
        "vendored/.flake8",
    ):
        project.write(name, "text")
    git(project, "init")
    git(project, "add", ".github/old.yml")
    for folder, name in ((".dotfiles", "token"), ("vendored", ".flake8")):
        git(project, "-C", folder, "init")
        git(project, "-C", folder, "add", name)
    assert names(project) - TAKEN == {".github/old.yml", "vendored/.flake8", "tests/deep"}


@pytest.mark.parametrize("has_repository", [True, False])
def test_a_folder_that_is_not_ignored_is_there_even_without_files(project, has_repository):
    project.write("runs/old.log", "")
    (project.folder / "saved/models").mkdir(parents=True)
    if has_repository:
        git(project, "init")
    assert names(project) - TAKEN == {"runs", "saved/models"}


def test_of_an_output_folder_only_the_projects_own_files_go_along(project):
    own = {"out/__init__.py", "out/logs/parser.py", "out/issues/list.py", "docs/report.md"}
    for name in own:
        project.write(name, "")
    assert names(project) == TAKEN | own
    for out in ("out", "parts/earlier"):
        project.write(f"{out}/results.json", '{\n"format": 2,\n"tool": "0.2.0"}')
        for name in ("junit.xml", "logs/a/b/c.json", ".staging-1/1.json", "reduced/a/repro.py"):
            project.write(f"{out}/{name}", "text")
    assert names(project) == TAKEN | own


def test_an_ignored_output_folder_is_not_reported_as_left_out(project):
    project.write("build/results.json", '{\n"format": 2,\n"tool": "0.2.0"}')
    left_out = ProjectFiles(project.folder, project.folder / "build").left_out
    assert sorted(left_out) == ["a.log", "tests/local.py"]


@pytest.mark.parametrize(
    ("text", "missed"),
    [
        ("No such file or directory: 'tests/../a.log'", ["a.log"]),
        ("OSError: build/b.py not found.", ["build/b.py"]),
        ("No module named 'tests.local'", ["tests/local.py"]),
        ("No such file or directory: '/tmp/pytest-0/a.log'", []),
        ("No such file or directory: 'build/never_made.py'", []),
    ],
)
def test_a_missed_file_is_one_that_is_there_and_was_left_out(project, text, missed):
    left_out = ProjectFiles(project.folder, project.folder / "out").left_out
    assert list(missed_files(text, project.folder, left_out)) == missed


def test_a_link_is_kept_only_within_the_project(project, tmp_path):
    (project.folder / "inside").symlink_to("tests")
    (project.folder / "outside").symlink_to(tmp_path)
    found = ProjectFiles(project.folder, project.folder / "out")
    assert [(c.name, c.target) for c in found.companions() if c.kind == "link"] == [
        ("inside", "tests")
    ]
    assert "leads out" in found.left_out["outside"]


def test_too_many_files_are_refused(project, monkeypatch):
    monkeypatch.setattr(project_files, "MAX_FILES", 3)
    with pytest.raises(InputError, match="Give large data with `--data`"):
        names(project)


@pytest.mark.parametrize("pack", [tar_of, zip_of])
def test_an_archive_gives_its_one_folder(product, pack):
    archive = product.write("a-1.0", pack({"a-1.0/setup.py": b"x"}))
    assert (unpacked(archive, product.folder / "out", Notes()) / "setup.py").read_text() == "x"


@pytest.mark.parametrize(
    "data",
    [b"def test(): pass", tar_of({"../escape": b"x"}), tar_of({"a": bytes(9999)})[:-30]],
    ids=["no archive", "escapes", "cut off"],  # gzip stores the time, and workers must agree on ids
)
def test_what_is_no_sound_archive_is_refused(product, data):
    with pytest.raises(InputError, match="neither a folder nor"):
        unpacked(product.write("a.tar.gz", data), product.folder / "out", Notes())
    assert list((product.folder / "out/unpacked").iterdir()) == []


def test_an_edited_copy_of_an_archive_is_kept_and_not_tested(product):
    product.write("lib/test_a.py", "x")
    archive = Path(shutil.make_archive(product.folder / "lib", "gztar", product.folder, "lib"))
    out, notes = product.folder / "out", Notes()
    assert unpacked(archive, out, notes) == unpacked(archive, out, notes)
    assert len(list((out / "unpacked").iterdir())) == 1
    (unpacked(archive, out, notes) / "test_a.py").write_text("mine")
    assert (unpacked(archive, out, notes) / "test_a.py").read_text() == "x"
    assert [path.read_text() for path in out.glob("unpacked/*.kept-1/lib/*")] == ["mine"]
