"""How a script's dependencies change a release's packages: the real solver, on a made-up index."""

import pytest

from paddle_matrix.catalog.locks import shipped_lock
from paddle_matrix.commands.plan import plan
from paddle_matrix.config.options import Options

COMPILED = "cp310-abi3-manylinux2014_x86_64"


@pytest.fixture
def planned(server, tmp_path, monkeypatch):
    """Gives the versions that a script with these dependencies gets on Paddle 2.6.2."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url)
    monkeypatch.setenv("UV_NO_CACHE", "1")
    monkeypatch.setenv("PADDLE_MATRIX_CACHE", str(tmp_path / "cache"))
    for file in shipped_lock("paddlepaddle-2.6.2").files:
        server.publish(file.name.partition("-")[0], file.version, uploaded="2024-01-01")
    server.publish("numpy", "1.26.4", uploaded="2024-01-01")

    def planned(*dependencies, **options):
        script = tmp_path / "a.py"
        script.write_text(f"# /// script\n# dependencies = {list(dependencies)}\n# ///")
        listing = plan([script], Options(paddle="2.6.2", device="cpu", **options))
        ((cell, prospect),) = listing.prospects.items()
        assert prospect.obstacle is None
        versions = {f.package: f.version for f in (*cell.environment.packages, *prospect.extras)}
        assert cell.environment.column.values["numpy"] == versions["numpy"]
        return versions

    return planned


def test_a_kit_that_caps_numpy_moves_it_and_keeps_its_own_version(server, planned):
    server.publish("kit", 1, "numpy", uploaded="2020-01-01")
    server.publish("kit", 2, "numpy<2", uploaded="2024-01-01")
    assert {"kit": "2", "numpy": "1.26.4"}.items() <= planned("kit").items()
    assert {"kit": "1", "numpy": "2.1.1"}.items() <= planned("kit==1").items()


def test_a_wheel_compiled_before_numpy_2_gets_numpy_1_unless_one_is_chosen(server, planned):
    server.publish("vision", 1, "numpy>=1.17", tag=COMPILED, uploaded="2022-01-01")
    server.publish("vision", 2, "numpy>=1.17", tag=COMPILED, uploaded="2024-07-01")
    server.publish("kit", 1, "vision==1", uploaded="2023-01-01")
    assert planned("kit")["numpy"] == "1.26.4"
    assert planned(packages="kit")["numpy"] == "1.26.4"
    assert planned("vision")["numpy"] == "2.1.1"
    assert planned("kit", packages="numpy==2.1.1")["numpy"] == "2.1.1"


def test_a_kit_younger_than_the_release_gets_packages_of_its_own_time(server, planned):
    server.publish("kit", 1, "hub", uploaded="2025-03-01")
    server.publish("hub", 1, uploaded="2025-01-01")
    server.publish("hub", 2, uploaded="2025-07-01")
    assert planned("kit==1")["hub"] == "1"


def test_the_packages_of_opencv_get_one_version(server, planned):
    for name in ("opencv_python", "opencv_python_headless"):
        for version in (4, 5):
            server.publish(name, version, uploaded="2024-07-01")
    versions = planned("opencv-python<5", "opencv-python-headless")
    assert (versions["opencv-python"], versions["opencv-python-headless"]) == ("4", "4")


def test_a_kit_gets_what_it_does_not_declare(server, planned):
    for name, version in (("pip", 24), ("aistudio_sdk", "0.2"), ("aistudio_sdk", "0.3")):
        server.publish(name, version, uploaded="2024-07-01")
    server.publish("paddlenlp", 1, uploaded="2024-07-01")
    server.publish("paddlenlp", 2, "aistudio-sdk", uploaded="2024-07-01")
    assert {"pip": "24", "aistudio-sdk": "0.2"}.items() <= planned("paddlenlp").items()
    assert "aistudio-sdk" not in planned("paddlenlp==1")
