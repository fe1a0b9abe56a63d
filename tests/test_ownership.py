"""What counts as ours, and what becomes of everything else."""

import pytest

from paddle_matrix.ownership import MANIFEST, OwnFiles, Standing, own_files
from tests.support.notes import Notes


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def write(out, name, text, how="write"):
    with own_files(out, monitor := Notes()) as files:
        getattr(files, how)(out / name, text)
    return monitor.notes


@pytest.mark.parametrize("how", ["write", "write_sealed"])
def test_only_an_unedited_file_of_ours_is_replaced(out, how):
    path = out / "a.md"
    path.write_text("Mine.")
    assert write(out, "a.md", "1", how) == [
        f"{path} may be yours, so it was moved to {out / 'a.kept-1.md'}."
    ]
    assert write(out, "a.md", "2", how) == []
    path.write_text(edited := path.read_text() + "A remark.")
    assert "may hold edits of yours" in write(out, "a.md", "3", how)[0]
    assert (out / "a.kept-1.md").read_text() == "Mine."
    assert (out / "a.edited-1.md").read_text() == edited
    assert path.read_text().startswith("3")


def test_a_name_that_a_broken_link_has_is_not_free(out):
    (out / "a.md").write_text("Mine.")
    (out / "a.kept-1.md").symlink_to("nowhere")
    write(out, "a.md", "ours")
    assert ((out / "a.kept-1.md").is_symlink(), (out / "a.kept-2.md").read_text()) == (1, "Mine.")


@pytest.mark.parametrize("name", ["link.md", "linked/a.md", "folder.md", "file/a.md"])
def test_links_and_things_of_another_kind_are_moved_and_never_followed(out, tmp_path, name):
    (tmp_path / "a.md").write_text("Mine.")
    (out / "link.md").symlink_to(tmp_path / "a.md")
    (out / "linked").symlink_to(tmp_path)
    (out / "folder.md").mkdir()
    (out / "file").write_text("Mine.")
    assert len(write(out, name, "ours")) == len(list(out.glob("*.kept-1*"))) == 1
    assert ((out / name).read_text(), (tmp_path / "a.md").read_text()) == ("ours", "Mine.")


def test_a_sealed_file_is_ours_alone_in_another_checkout_with_other_line_endings(out, tmp_path):
    write(out, "report.md", "one\ntwo\n", "write_sealed")
    copy = tmp_path / "report.md"
    copy.write_bytes((out / "report.md").read_bytes().replace(b"\n", b"\r\n"))
    assert OwnFiles(tmp_path).standing(copy) is Standing.OURS


def test_a_damaged_manifest_loses_nothing(out):
    write(out, "a.py", "1")
    (out / MANIFEST).write_text("<<<<<<< HEAD")
    assert len(write(out, "a.py", "2")) == 2
    assert (out / "_a.kept-1.py").read_text() == "1"
    assert write(out, "a.py", "3") == []


def test_a_manifest_speaks_only_of_its_own_folder(out):
    (out / MANIFEST).write_text('{"files": {"../a.md": {}, "/b.md": {}, "c.md": {}}}')
    assert list(OwnFiles(out).entries) == [out / "c.md"]


def test_removing_deletes_only_ours(out):
    write(out, "ours.md", "1")
    (out / "theirs.md").write_text("Mine.")
    with own_files(out, Notes()) as files:
        for name in ("ours.md", "theirs.md", "absent.md"):
            files.remove(out / name)
    assert [path.name for path in out.glob("*.md")] == ["theirs.kept-1.md"]
