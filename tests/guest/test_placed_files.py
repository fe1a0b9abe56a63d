from paddle_matrix.guest.placed_files import PlacedFiles
from paddle_matrix.inputs.compat.running.saving import MAX_FILES


def test_each_file_that_a_save_may_hold_is_reported_as_used(tmp_path):
    (tmp_path / "saved").write_text("weights")
    work = tmp_path / "work"
    work.mkdir()
    names = [f"w{number}" for number in range(MAX_FILES)]
    placed = PlacedFiles(str(work), [[name, str(tmp_path / "saved")] for name in names])
    for name in names:
        (work / name).rename(work / f"{name}.moved")
    assert placed.read() == names
