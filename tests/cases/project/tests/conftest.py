import pathlib

import pytest


@pytest.fixture
def answer():
    return int((pathlib.Path(__file__).parent / "data/answer.txt").read_text())


@pytest.fixture
def broken():
    assert False, "the fixture gives up"


@pytest.fixture
def broken_afterwards():
    yield
    raise OSError("cannot tidy up")
