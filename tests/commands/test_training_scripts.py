"""Scripts in the style of real training code, each with and without a real change."""

from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "cases" / "training"
STYLES = sorted(path.stem for path in FOLDER.glob("*.py") if path.stem != "task")
WITH_CHANGE = 'import sys\nsys.argv.append("unlabelled")\n'


def write_scripts(folder):
    folder.mkdir(exist_ok=True)
    (folder / "task.py").write_bytes((FOLDER / "task.py").read_bytes())
    for style in STYLES:
        source = (FOLDER / f"{style}.py").read_text("utf-8")
        for name, text in ((f"same_{style}", source), (f"other_{style}", WITH_CHANGE + source)):
            (folder / f"{name}.py").write_text(text, "utf-8")
            yield folder / f"{name}.py"


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_no_change_is_missed_and_none_is_made_up(docker_product):
    scripts = list(write_scripts(docker_product.folder))
    docker_product("run", *scripts, "--paddle", "2.6.2,3.3.1", "--device", "cpu", "--no-controls")
    verdicts = {f["scenario"]: f["verdict"] for f in docker_product.results()["findings"]}
    assert verdicts == {
        s.stem: "passes" if s.stem.startswith("same") else "changed" for s in scripts
    }
