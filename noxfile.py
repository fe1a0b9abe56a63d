"""`nox -s matrix` runs the matrix; `nox -s report` renders its results. Options go after `--`."""

import hashlib
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import nox

nox.needs_version = ">=2025.2.9"
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.reuse_venv = "yes"

INSTALL = ["--editable", "."]


def install(session: nox.Session, *more: str) -> None:
    """Install once, and again only after a change, so that a session starts with no network."""
    project = Path("pyproject.toml")
    wanted = repr([INSTALL, more, project.exists() and project.read_bytes()])
    stamp = Path(session.bin) / f"installed-{hashlib.sha256(wanted.encode()).hexdigest()[:12]}"
    if not stamp.exists():
        session.install(*INSTALL, *more, env={"UV_COMPILE_BYTECODE": "1"})  # as pip does
        for old in stamp.parent.glob("installed-*"):
            old.unlink()
        stamp.touch()


def paddle_matrix(session: nox.Session, command: str) -> None:
    """`session.run` would turn every exit status into 1, and not pass on a request to stop."""
    if sys.version_info < (3, 11):  # noqa: UP036
        session.error("paddle-matrix needs Python 3.11 or later: use `uvx --python 3.11 nox`.")
    install(session)
    process = subprocess.Popen([Path(session.bin) / "paddle-matrix", command, *session.posargs])
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: process.send_signal(received))
    if status := process.wait():
        sys.exit(status)


@nox.session
def matrix(session: nox.Session) -> None:
    """Build the images, run the scenarios, and write reports/report.md."""
    paddle_matrix(session, "run")


@nox.session(default=False)
def test(session: nox.Session) -> None:
    """Run a project's own pytest suite across the matrix."""
    paddle_matrix(session, "test")


@nox.session(default=False)
def report(session: nox.Session) -> None:
    """Merge and render stored results."""
    paddle_matrix(session, "report")


@nox.session(default=False)
def plan(session: nox.Session) -> None:
    """List what the matrix would run."""
    paddle_matrix(session, "plan")


@nox.session(default=False)
def build(session: nox.Session) -> None:
    """Build the images, and check them as far as that needs no GPU."""
    paddle_matrix(session, "build")


# Sessions for working on paddle-matrix itself. `paddle-matrix init` leaves them out.
WORKFLOWS = [
    *Path(".github/workflows").glob("*.yml"),
    "src/paddle_matrix/commands/project_workflow.yml",
]

# The tests of one file share fixtures, so they stay together. `-- -n 0` runs all in one process.
IN_PARALLEL = ["--numprocesses=auto", "--maxprocesses=8", "--dist=loadfile"]


def install_group(session: nox.Session, group: str) -> None:
    project = nox.project.load_toml("pyproject.toml")
    install(session, *nox.project.dependency_groups(project, group))


@nox.session(default=False)
def tests(session: nox.Session) -> None:
    """Run paddle-matrix's own tests. `-- -m slow` runs those that CI leaves out."""
    install_group(session, "tests")
    session.run("pytest", *IN_PARALLEL, *session.posargs)


@nox.session(default=False)
def unit(session: nox.Session) -> None:
    """Run the tests that need no Docker engine."""
    install_group(session, "tests")
    no_engine = {"DOCKER_HOST": "unix:///nonexistent/docker.sock"}
    selection = ("-m", "not engine and not slow")
    session.run("pytest", *IN_PARALLEL, *selection, *session.posargs, env=no_engine)


@nox.session(default=False)
def coverage(session: nox.Session) -> None:
    """Run the quick tests, and list the lines and branches that none of them reaches."""
    install_group(session, "tests")
    session.run("coverage", "erase")
    session.run("coverage", "run", "-m", "pytest", *IN_PARALLEL, *session.posargs)
    session.run("coverage", "combine", "--quiet")
    session.run("coverage", "report")


@nox.session(default=False, python="3.11", venv_backend="uv", reuse_venv=False)
def lowest(session: nox.Session) -> None:
    """Run the quick tests on the lowest versions that pyproject.toml allows."""
    wheels_only = ["--only-binary", ":all:", "--no-binary", "paddle-matrix"]
    session.install("--resolution", "lowest-direct", *wheels_only, *INSTALL, "--group", "tests")
    session.run("pytest", *IN_PARALLEL, *session.posargs)


@nox.session(default=False)
def lint(session: nox.Session) -> None:
    """Check style, the layers of the package, and the workflows."""
    install_group(session, "lint")
    session.run("ruff", "check", *session.posargs)
    session.run("ruff", "format", "--check")
    session.run("lint-imports")
    session.run("zizmor", "--offline", *WORKFLOWS)
    if shutil.which("actionlint"):
        session.run("actionlint", *WORKFLOWS, external=True)
    else:
        session.warn("actionlint is not on PATH, so it is skipped. conda-forge has it.")


@nox.session(default=False)
def typecheck(session: nox.Session) -> None:
    """Run mypy, strictly, on the source."""
    install_group(session, "typecheck")
    session.run("mypy", *session.posargs)


@nox.session(default=False)
def bench(session: nox.Session) -> None:
    """Measure speed and disk against a hand-written baseline."""
    install_group(session, "bench")
    session.run(
        "python", "-m", "benchmarks", *session.posargs, env={"PYTHONDONTWRITEBYTECODE": None}
    )
