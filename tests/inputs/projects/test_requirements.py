"""What is installed for a project, going by its files."""

import pytest

from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.suites.suite_reader import read_suite
from paddle_matrix.inputs.surroundings import Surroundings

PYPROJECT = """
[project]
name = "My.Lib"
requires-python = ">=3.9"
dependencies = ["scipy", "paddlepaddle-gpu>=2.5; sys_platform == 'linux'"]
[project.optional-dependencies]
vision = ["pillow"]
test = ["toolz", "my-lib[vision]"]
docs = ["sphinx"]
[dependency-groups]
dev = ["ruff", {include-group = "lint"}]
lint = ["mypy"]
"""


@pytest.fixture
def read(product):
    def read(files, /, **settings):
        for name, text in files.items():
            product.write(name, text)
        settings = SuiteSettings(path=str(product.folder), **settings)
        return read_suite(settings, Surroundings(product.folder / "reports"))

    return read


def installed(suite):
    return " ".join(name for name in suite.header.dependencies if name != "pytest")


@pytest.mark.parametrize(
    ("files", "settings", "wanted"),
    [
        ({"pyproject.toml": PYPROJECT}, {}, "pillow scipy toolz"),
        ({"pyproject.toml": PYPROJECT}, {"extras": "Docs"}, "scipy sphinx"),
        ({"pyproject.toml": PYPROJECT}, {"groups": "dev"}, "mypy ruff scipy"),
        ({"pyproject.toml": PYPROJECT.replace("test =", "all =")}, {}, "mypy ruff scipy"),
        (
            {"pyproject.toml": PYPROJECT, "r.txt": "-e .[docs]"},
            {"requirements": "r.txt"},
            "scipy sphinx",
        ),
        (
            {
                "pyproject.toml": '[tool.setuptools.dynamic]\ndependencies = {file = ["a.txt"]}',
                "a.txt": "scipy",
                "requirements.txt": "unused",
            },
            {},
            "scipy",
        ),
        (
            {
                "requirements.txt": "six==1.16 \\\n  --hash=sha256:00  # why\n\n-r more/b.txt",
                "more/b.txt": "-r ../requirements.txt\ntoolz",
                "requirements-dev.txt": "ruff",
                "tests/requirements.txt": "mock",
            },
            {},
            "mock six==1.16 toolz",
        ),
        ({"requirements.txt": "# 依赖\r\nsix\r\n".encode("utf-16")}, {}, "six"),
        ({"requirements.txt": "six  # 用于兼容旧版本的依赖\n".encode("gbk")}, {}, "six"),
        (
            {"setup.cfg": "[options]\ninstall_requires=six\n[options.extras_require]\ntests=mock"},
            {},
            "mock six",
        ),
        (
            {"setup.py": 'NEEDS = ["six"]\nsetup(install_requires=NEEDS, tests_require=["mock"])'},
            {},
            "mock six",
        ),
        ({"setup.py": "setup(install_requires=read())", "requirements.txt": "six"}, {}, "six"),
        (
            {"PKG-INFO": 'Name: a\nRequires-Dist: six\nRequires-Dist: mock; extra == "test"\n'},
            {},
            "mock six",
        ),
        ({}, {}, ""),
    ],
)
def test_the_usual_places(read, files, settings, wanted):
    assert installed(read(files, **settings)) == wanted


def test_its_pin_on_paddle_is_set_aside_and_what_is_no_package_is_listed_without_secrets(read):
    lines = "paddlepaddle==2.6.1\n-i https://me:hunter2@example.invalid/simple\n./vendor\nsix"
    suite = read({"requirements.txt": lines + "\nfoo @ git+https://example.invalid/foo"})
    assert (suite.set_aside, installed(suite)) == (("paddlepaddle==2.6.1",), "six")
    assert (len(suite.not_installed), "hunter2" in str(suite.not_installed)) == (3, False)


def test_setup_py_is_never_run_and_says_what_could_not_be_read(read, product):
    suite = read({"setup.py": "open(__file__ + '.ran', 'w')\nsetup(install_requires=f())"})
    assert suite.not_installed == ("`install_requires` in setup.py",)
    assert not (product.folder / "setup.py.ran").exists()


@pytest.mark.parametrize(
    ("files", "paths"),
    [
        ({"src/a/__init__.py": ""}, ["src"]),
        ({"src/a.cc": "", "setup.py": ""}, [".", "src"]),
        ({"src/__init__.py": ""}, []),
        ({"pyproject.toml": '[tool.setuptools.packages.find]\nwhere = ["lib"]'}, ["lib"]),
        ({"setup.py": "setup(package_dir={'': 'python'})"}, ["python"]),
    ],
)
def test_where_its_packages_are(read, files, paths):
    assert read(files).installation["paths"] == paths


@pytest.mark.parametrize(
    ("files", "settings", "words"),
    [
        ({"pyproject.toml": "[project"}, {}, "pyproject.toml cannot be read"),
        ({"pyproject.toml": "project = 3"}, {}, "pyproject.toml cannot be read"),
        (
            {"pyproject.toml": "[project]\ndependencies = [3]"},
            {},
            "The dependencies cannot be read",
        ),
        ({"pyproject.toml": PYPROJECT}, {"extras": "vison"}, "Did you mean `vision`"),
        (
            {"pyproject.toml": '[dependency-groups]\ntest = [{include-group = "test"}]'},
            {},
            "is wrong",
        ),
        ({"pyproject.toml": '[dependency-groups]\ntest = [{include-group = "x"}]'}, {}, "is wrong"),
        ({"pyproject.toml": '[dependency-groups]\ntest = ["a b"]'}, {}, "is wrong"),
        ({"requirements.txt": "numpy = 1.2"}, {}, "is not a requirement"),
        ({"requirements.txt": "-r lost.txt"}, {}, "Cannot read"),
        ({}, {"files": "data/*"}, "matches nothing"),
    ],
)
def test_a_mistake_names_its_cause(read, files, settings, words):
    with pytest.raises(InputError, match=words):
        read(files, **settings)


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"tox.ini": "[tox]", "setup.cfg": "[tool:pytest]\nminversion = 8.1"}, "pytest>=8.1"),
        ({"pyproject.toml": '[tool.pytest.ini_options]\nminversion = "8"'}, "pytest>=8"),
        ({"pyproject.toml": '[tool.pytest]\naddopts = ["-q"]'}, "pytest>=9"),
        ({"pytest.ini": "[pytest]", "tox.ini": "[pytest]\nminversion = 8"}, "pytest"),
        ({"pytest.toml": "not = = toml"}, "pytest"),
    ],
)
def test_pytest_is_new_enough_for_its_settings(read, files, wanted):
    assert read(files).header.dependencies == (wanted,)
