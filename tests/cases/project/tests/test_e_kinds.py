import subprocess
import unittest

import pytest
import toolz

from shapes import IS_NEW

STATE = []


@pytest.mark.ours
def test_installed(answer, capsys):
    from importlib_metadata import version

    print("captured")
    assert (answer, version("shapes"), capsys.readouterr().out) == (42, "1.2", "captured\n")
    assert subprocess.check_output(["shapes-version"]).endswith(b"1.2\n")
    open("written.txt", "w").close()


@pytest.mark.parametrize("word", ["a b", "c/d::e", "中"])
def test_regressed(word):
    print("only for", len(word))
    assert not IS_NEW


def test_fixed():
    with pytest.raises(ValueError):
        int("x" if IS_NEW else "1")


def test_pollutes():
    STATE.append(IS_NEW)
    assert not IS_NEW


def test_after_others():
    assert not any(STATE)


def test_flaky():
    import os

    assert not IS_NEW or os.environ["PYTHONHASHSEED"] != "1"


def test_seldom_flaky():
    import os

    assert not IS_NEW or os.environ["PYTHONHASHSEED"] == "4"


@pytest.mark.skipif(IS_NEW, reason="not on the new one")
def test_skipped():
    pass


@pytest.mark.xfail(reason="known")
def test_xfail():
    assert not IS_NEW


@pytest.mark.xfail(strict=True)
def test_strict_xpass():
    pass


def test_fixture_error(broken):
    pass


def test_teardown_error(broken_afterwards):
    pass


if IS_NEW:

    def test_only_on_new():
        assert False


class Classic(unittest.TestCase):
    def test_equal(self):
        self.assertEqual(IS_NEW, False)

    @unittest.expectedFailure
    def test_expected_failure(self):
        self.fail()
