import hashlib

import pytest

from paddle_matrix.catalog.locks import File, Lock, render_lock
from paddle_matrix.catalog.own_builds import project_catalog, require_current_lock
from paddle_matrix.config.matrix import load_project
from paddle_matrix.errors import InputError

NAME = "paddlepaddle_gpu-0.0.0-cp310-cp310-linux_x86_64.whl"
URL = f"https://example.test/monday/{NAME}"


@pytest.fixture
def own_build(product):
    def own_build(wheel, cuda=None, locked=True):
        """The build as matrix.yaml has it now. Its lock is of the bytes `locked`, for CUDA 12.6."""
        if locked:
            file = File(name=NAME, urls=(URL,), sha256=hashlib.sha256(b"locked").hexdigest())
            product.write("locks/mine.toml", render_lock(Lock(wheel=file, cuda="12.6")))
        text = f"builds: {{name: mine, wheel: '{wheel}', cuda: {cuda or 'null'}}}"
        return project_catalog(load_project(product.write("matrix.yaml", text))).builds[-1]

    return own_build


@pytest.mark.parametrize(
    ("wheel", "content", "cuda"),
    [
        (NAME, b"locked", "12.6"),
        (NAME, b"locked", None),
        (NAME, None, None),  # the cache or the mirror may have it
        (URL.replace("//", "//me:password@") + "?signature=new", None, None),
    ],
)
def test_the_wheel_that_was_locked_is_accepted(product, own_build, wheel, content, cuda):
    if content:
        product.write(wheel, content)
    require_current_lock(own_build(wheel, cuda))


@pytest.mark.parametrize(
    ("wheel", "content", "cuda", "words"),
    [
        (NAME, b"rebuilt", None, "has changed since it was locked"),
        (NAME.replace("0.0.0", "3.3.1"), None, None, "has changed since it was locked"),
        (URL.replace("monday", "tuesday"), None, None, "has changed since it was locked"),
        (NAME, b"locked", "11.8", "not been locked as a build for CUDA 11.8"),
    ],
)
def test_an_old_lock_does_not_stand_in_for_a_new_wheel(
    product, own_build, wheel, content, cuda, words
):
    if content:
        product.write(wheel, content)
    with pytest.raises(InputError, match=words):
        require_current_lock(own_build(wheel, cuda))


def test_a_build_needs_a_lock(own_build):
    with pytest.raises(InputError, match="has no lock yet"):
        require_current_lock(own_build(NAME, locked=False))
