import os
import platform
import shutil
from functools import cache

import pytest
from hypothesis import HealthCheck, settings

from paddle_matrix import api
from tests.support.backlogs import RepositoryServer, as_the_code_says
from tests.support.github import GitHubServer
from tests.support.notes import Notes
from tests.support.product import Product
from tests.support.server import Server
from tests.support.stand_in import StandInIndex, StandInRuntime

collect_ignore = ["cases", "compatibility/format-2"]  # projects with tests of their own

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if "engine" in item.fixturenames or parameters.get("runtime") == "docker":
            item.add_marker("engine")


@cache
def engine_answers():
    import docker

    try:
        return docker.from_env(timeout=20).ping()
    except (docker.errors.DockerException, OSError):
        return False


@pytest.fixture(autouse=True, scope="session")
def empty_mirror(tmp_path_factory):
    """No test contacts Paddle's or NVIDIA's host."""
    os.environ["PADDLE_MATRIX_MIRROR"] = str(tmp_path_factory.mktemp("empty-mirror"))
    os.environ["PADDLE_MATRIX_RELEASE_LISTS"] = "off"  # or a new release would change results
    os.environ.pop("CUDA_VISIBLE_DEVICES", None)
    os.environ.pop("GITHUB_ACTIONS", None)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command would compile the package


@pytest.fixture(scope="session")
def x86_64():
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        pytest.skip("these builds of Paddle need Linux on x86-64")


@pytest.fixture(scope="session")
def engine(x86_64):
    if not engine_answers():
        pytest.skip("no Docker engine answers")
    import docker

    return docker.from_env(timeout=300)


@pytest.fixture
def product(tmp_path):
    """The command, in an empty folder. It shares the user's cache, so environments are reused."""
    folder = tmp_path / "work"
    folder.mkdir()
    return Product(folder)


@pytest.fixture
def docker_product(product, engine):
    return product


@pytest.fixture(params=["docker", "local"])
def runtime(request, x86_64):
    if request.param == "docker":
        request.getfixturevalue("engine")
    return request.param


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def github(monkeypatch):
    """A stand-in for GitHub's API, which the product now uses, with the token `secret`."""
    with GitHubServer() as running:
        monkeypatch.setenv("GITHUB_API_URL", running.url)
        monkeypatch.setenv("GITHUB_TOKEN", "secret")
        monkeypatch.delenv("GH_TOKEN", raising=False)
        yield running


@pytest.fixture
def index(monkeypatch):
    """The stand-in package index, which the API now uses."""
    index = StandInIndex()
    for module in ("session.request", "execution.host"):
        monkeypatch.setattr(f"paddle_matrix.{module}.CachedIndex", lambda *_: index)
    return index


@pytest.fixture
def stand_in(product, index, tmp_path, monkeypatch):
    """The stand-in runtime, which the API now uses, in `product`'s folder and an empty cache."""
    runtime = StandInRuntime()
    monkeypatch.setattr("paddle_matrix.execution.host.choose_runtime", lambda *_: runtime)
    monkeypatch.setattr("paddle_matrix.execution.host.WheelLocks.ensure", lambda *_: None)
    monkeypatch.setattr("paddle_matrix.runtimes.nvidia._CLAIMS", tmp_path / "claims")
    monkeypatch.setenv("PADDLE_MATRIX_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(product.folder)
    return runtime


@pytest.fixture
def triage(product, stand_in):
    """Triages a text on the stand-in runtime. `triage.notes` has what the user was told."""

    def triage(text, behaviour, budget=900, disk=10 << 30, save=None, **options):
        stand_in.behaviour, triage.notes = behaviour, Notes()
        path = product.write("issue.md", text.encode())
        options = api.Options(**options)
        return api.triage(path, options, triage.notes, budget=budget, disk=disk, save=save)

    return triage


@pytest.fixture
def backlog(product, stand_in):
    """Triages texts, given by name, on the stand-in. `backlog.notes` has what the user was told."""
    stand_in.behaviour = as_the_code_says

    def backlog(texts, paddle="2.6.2,3.3.1", monitor=None, budget=900, **options):
        for name, text in texts.items():
            product.write(f"issues/{name}.md", text if isinstance(text, bytes) else text.encode())
        backlog.notes = monitor or Notes()
        options = api.Options(paddle=paddle, **options)
        return api.triage_backlog(["issues"], options, backlog.notes, budget=budget)

    return backlog


@pytest.fixture
def repository(stand_in, monkeypatch):
    """A repository on a stand-in for GitHub's API, which the product now uses."""
    stand_in.behaviour = as_the_code_says
    with RepositoryServer() as running:
        monkeypatch.setenv("GITHUB_API_URL", running.url)
        monkeypatch.setenv("GITHUB_TOKEN", "secret")
        monkeypatch.delenv("GH_TOKEN", raising=False)
        yield running


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = next(
        filter(None, map(shutil.which, ["google-chrome", "chromium", "chromium-browser"])), None
    )
    if program is None:
        pytest.skip("neither Chromium nor Chrome is installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
