"""Which of a project's files go along."""

import subprocess

import pytest

from paddle_matrix.errors import InputError
from paddle_matrix.targets.suites import files
from paddle_matrix.targets.suites.files import ProjectFiles, unpacked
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
    "out/e.txt": "",
}
TAKEN = {".coveragerc", ".gitignore", "tests/.gitignore", "tests/kept.log", "数据/c.txt"}


def names(product, *patterns):
    found = ProjectFiles(product.folder, [product.folder / "out"], patterns)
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


def test_a_link_is_kept_only_within_the_project(project, tmp_path):
    (project.folder / "inside").symlink_to("tests")
    (project.folder / "outside").symlink_to(tmp_path)
    found = ProjectFiles(project.folder, [])
    assert [(c.name, c.target) for c in found.companions() if c.kind == "link"] == [
        ("inside", "tests")
    ]
    assert list(found.left_out) == ["outside"]


def test_too_many_files_are_refused(project, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILES", 3)
    with pytest.raises(InputError, match="Have git ignore"):
        names(project)


@pytest.mark.parametrize("pack", [tar_of, zip_of])
def test_an_archive_gives_its_one_folder(product, pack):
    archive = product.write("a-1.0", pack({"a-1.0/setup.py": b"x"}))
    assert (unpacked(archive, product.folder / "out") / "setup.py").read_text() == "x"


@pytest.mark.parametrize(
    "data",
    [b"def test(): pass", tar_of({"../escape": b"x"}), tar_of({"a": bytes(9999)})[:-30]],
    ids=["no archive", "escapes", "cut off"],  # gzip stores the time, and workers must agree on ids
)
def test_what_is_no_sound_archive_is_refused(product, data):
    with pytest.raises(InputError, match="neither a folder nor"):
        unpacked(product.write("a.tar.gz", data), product.folder / "out")
    assert list((product.folder / "out").iterdir()) == []
