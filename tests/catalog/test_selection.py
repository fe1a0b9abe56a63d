import pytest

from paddle_matrix.axes import CUDNN
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.catalog.selection import nearest_releases, select_releases, select_series

RELEASES = shipped_catalog().releases


@pytest.mark.parametrize(
    ("text", "releases"),
    [
        ("1.7.2,1.6.1", ["1.6.1", "1.7.2"]),
        ("1.7", ["1.7.2"]),
        ("V1.7.2，1.7.2.post107", ["1.7.2"]),
        (">=2.1.3,<2.3", ["2.1.3", "2.2.0", "2.2.1", "2.2.2"]),
        ("1.6.1,1.7.2,!=1.7.2", ["1.6.1"]),
        ("all", RELEASES),
    ],
)
def test_releases(text, releases):
    assert select_releases(text, RELEASES) == releases


@pytest.mark.parametrize(
    ("text", "releases"),
    [
        ("all", ["2.6.2", "3.0.0", "3.0.0+pr.7"]),
        (">2.6,<=3.0.0", ["3.0.0"]),
        ("3.0", ["3.0.0"]),
        ("PR-7,3.0.0,v3.0-RC.1,3.0.0-beta2", ["3.0.0b2", "3.0.0rc1", "3.0.0", "3.0.0+pr.7"]),
    ],
)
def test_a_pre_release_has_to_be_named(text, releases):
    known = ["2.6.2", "3.0.0b2", "3.0.0rc1", "3.0.0", "3.0.0+pr.7"]
    assert select_releases(text, known) == releases


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1.7.9", "nearest are 1.7.1 and 1.7.2"),
        ("1.10", "no Paddle 1.10"),
        (">9", "runs from 1.5.0"),
        ("latest", "neither"),
    ],
)
def test_a_release_that_does_not_exist(text, words):
    with pytest.raises(ValueError, match=words):
        select_releases(text, RELEASES)


def test_cudnn_is_named_by_series():
    assert select_series(CUDNN, "7.6.5", ["7.3", "7.6"]) == ["7.6"]
    with pytest.raises(ValueError, match=r"no cuDNN `8\.0`\. Choose from 7\.3 and 7\.6"):
        select_series(CUDNN, "7.3,8.0", ["7.3", "7.6"])


@pytest.mark.parametrize(
    ("version", "nearest"),
    [
        ("1.7.1", "1.7.1"),
        ("1.6.0", "1.6.1"),
        ("1.3.1", "1.5.0"),
        ("1.8", "1.8.5"),
        ("3.0.0b1", "3.0.0"),
        ("4.0", "3.4.0"),
    ],
)
def test_the_nearest_release(version, nearest):
    assert nearest_releases(version, RELEASES)[0] == nearest
