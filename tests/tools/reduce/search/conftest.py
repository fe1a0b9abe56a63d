import textwrap

import pytest

from paddle_matrix import api
from tests.support.notes import Notes
from tests.support.own_python import OwnPython


@pytest.fixture(scope="session")
def own_python(tmp_path_factory, x86_64):
    python = OwnPython(tmp_path_factory.mktemp("own-python"))
    for release in ("2.6.2", "3.3.1"):
        python.install(release)
    return python


@pytest.fixture
def reduce(product, stand_in, own_python, monkeypatch):
    """Reduces code on the made-up Paddle 2.6.2. Only a control that is named is used."""
    own_python.run_scripts_of(stand_in)
    monkeypatch.setattr("paddle_matrix.tools.reduce.question.nearest_releases", lambda *_: [])

    def reduce(code, control=None, **options):
        path = product.write("bug.py", "import paddle\n" + textwrap.dedent(code))
        return api.reduce(path, api.Options(paddle="2.6.2", **options), Notes(), control)

    return reduce
