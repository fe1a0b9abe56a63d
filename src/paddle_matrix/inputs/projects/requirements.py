"""What has to be installed for a project and its tests, and which pytest its settings call for."""

import configparser
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from packaging.dependency_groups import resolve_dependency_groups
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from paddle_matrix.config.projects import Invocation, ProjectSettings
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.projects.metadata import MAX_BYTES, Metadata, read_metadata, read_sections
from paddle_matrix.progress import Monitor
from paddle_matrix.scripts.script import Script
from paddle_matrix.text import first_few, one_line, read_text, suggestion
from paddle_matrix.vocabulary import ScriptName

USUAL_FILES = ("requirements.txt", "requirements/base.txt")
# The usual names of extras, groups and files for tests. The development ones are the fallback.
_FOR_TESTS, _FOR_DEVELOPMENT = ("test", "tests", "testing"), ("dev", "develop", "development")
_FILE_NAMES = (
    *("requirements-{}.txt", "requirements_{}.txt", "{}-requirements.txt", "{}_requirements.txt"),
    *("requirements/{}.txt", "{}/requirements.txt"),
)
_INCLUDE = re.compile(r"(?:-r\s*|--requirement[\s=]\s*)(.+)")  # `-r FILE`
_PROJECT_ITSELF = re.compile(r"(?:-e\s*|--editable[\s=]\s*)?\./?(\[[^\]]*\])?")  # `-e .[test]`
# The end of a line that does not say what to install: `# why` or `--hash=sha256:…`.
_COMMENT_OR_OPTIONS = re.compile(r"(?:^|\s)#.*|\s--(?:hash|config-settings|global-option)\b.*")
_OPTION_PATH_OR_URL = re.compile(r"-|\.|/|\w+(?:\+\w+)?://|.*\.(?:whl|zip|tar\.gz)$")
_URL_SECRETS = re.compile(r"(?<=//)[^/\s]*@|\?\S*")  # `user:password@`, and a query string
_READS_TOML = "9"  # the first that reads pytest.toml, and [tool.pytest] itself
# In the order in which pytest looks for them.
_PYTEST_FILES = (
    *("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"),
    *("pyproject.toml", "tox.ini", "setup.cfg"),
)


class Requirements:
    """Sorts a project's requirements into `wanted`, `on_paddle` and `not_installed`.

    Only the first are installed. The last are URLs, paths and pip's options.
    """

    def __init__(self, folder: Path, metadata: Metadata) -> None:
        self._folder, self.metadata = folder, metadata
        self._seen: set[object] = set()  # files and extras, which may include each other
        self.wanted: set[str] = set()
        self.on_paddle: set[str] = set()
        self.not_installed: set[str] = set()

    def add_for_tests(self, settings: ProjectSettings) -> None:
        """Add what the project needs, and what `settings` name or else the usual for tests."""
        self._add_own(with_file=not (self.metadata.dependencies or settings.requirements))
        chosen = (settings.extras, settings.groups, settings.requirements)
        usual = (self._named(names) for names in (_FOR_TESTS, _FOR_DEVELOPMENT))
        self.add_chosen(*next(filter(any, (chosen, *usual)), chosen))

    def add_for_running(self, settings: ProjectSettings) -> None:
        """Add what the project needs, and the files that `settings` name or else its usual one."""
        self._add_own(with_file=not settings.requirements)
        self.add_chosen(settings.extras, settings.groups, settings.requirements)

    def _add_own(self, with_file: bool) -> None:
        self.add(self.metadata.dependencies or (), self._folder / "pyproject.toml")
        if with_file:
            self.add_chosen((), (), self._existing(USUAL_FILES))
            if not self.wanted:
                self.not_installed.update(self.metadata.unread)

    def add(self, lines: Iterable[str], origin: Path) -> None:
        """Add requirements, or lines of the requirements file at `origin`."""
        for line in filter(None, (_COMMENT_OR_OPTIONS.sub("", line).strip() for line in lines)):
            if include := _INCLUDE.fullmatch(line):
                self._add_file(origin.parent / include[1].strip("\"'"))
            elif itself := _PROJECT_ITSELF.fullmatch(line):
                self._add_own_extras(re.findall(r"[\w.-]+", itself[1] or ""))
            else:
                self._add_requirement(line, origin)

    def _add_requirement(self, line: str, origin: Path) -> None:
        shown = one_line(_URL_SECRETS.sub("", line), 200)
        try:
            requirement = Requirement(line)
        except (InvalidRequirement, RecursionError) as error:
            if not _OPTION_PATH_OR_URL.match(line):
                raise InputError(
                    f'{origin}: `{shown}` is not a requirement. Write it like "pandas>=1.0".'
                ) from error
            is_paddle = re.search(r"/paddlepaddle[\w.+-]*\.whl", line)
            (self.on_paddle if is_paddle else self.not_installed).add(shown)
            return
        name = canonicalize_name(requirement.name)
        if name.startswith("paddlepaddle"):
            self.on_paddle.add(shown)
        elif name == canonicalize_name(self.metadata.name or ""):
            self._add_own_extras(requirement.extras)
        elif requirement.url or name.endswith(("-whl", "-tar-gz")):
            self.not_installed.add(shown)
        else:
            self.wanted.add(str(requirement))

    def _named(self, names: Collection[str]) -> tuple[list[str], list[str], list[str]]:
        """The extras, groups and requirements files that go by one of these names."""
        extras, groups = self.metadata.extras, self.metadata.groups
        return (
            [extra for extra in extras if extra.lower() in names],
            [group for group in groups if group.lower() in names],
            self._existing(pattern.format(name) for name in names for pattern in _FILE_NAMES),
        )

    def _existing(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if (self._folder / name).is_file()]

    def add_chosen(
        self, extras: Iterable[str], groups: Iterable[str], files: Iterable[str]
    ) -> None:
        for extra in extras:
            self._add_own_extras([_one_of(extra, self.metadata.extras, "extra")])
        for group in groups:
            self._add_group(_one_of(group, self.metadata.groups, "dependency group"))
        for name in files:
            self._add_file(self._folder / name)

    def _add_own_extras(self, names: Iterable[str]) -> None:
        wanted = set(map(canonicalize_name, names)) - self._seen
        self._seen.update(wanted)
        for name, lines in self.metadata.extras.items():
            if canonicalize_name(name) in wanted:
                self.add(lines, self._folder / "pyproject.toml")

    def _add_group(self, name: str) -> None:
        origin = self._folder / "pyproject.toml"
        try:
            self.add(resolve_dependency_groups(self.metadata.groups, name), origin)
        except ExceptionGroup as errors:
            problem = one_line(str(errors.exceptions[0]), 150)
            raise InputError(
                f"{origin}: The group `{name}` is wrong: {problem}. Correct the group."
            ) from errors

    def _add_file(self, path: Path) -> None:
        if path.resolve() not in self._seen:
            self._seen.add(path.resolve())
            self.add(read_text(path, MAX_BYTES).replace("\\\n", "").split("\n"), path)


def with_requirements(script: Script, asked: Invocation, monitor: Monitor) -> Script:
    """A lone script, with the files, extras and groups of the current folder that are asked for."""
    metadata = read_metadata(Path()) if asked.extras or asked.groups else Metadata()
    requirements = Requirements(Path(), metadata)
    requirements.add_chosen(asked.extras, asked.groups, asked.requirements)
    unfollowed = sorted(requirements.on_paddle), sorted(requirements.not_installed)
    for note in notes_on_requirements(script.name, *unfollowed):
        monitor.note(note)
    wanted = tuple(sorted({*script.header.dependencies, *requirements.wanted}))
    return replace(script, header=script.header.revised(dependencies=wanted), has_requirements=True)


def notes_on_requirements(
    name: ScriptName, set_aside: Sequence[str], not_installed: Sequence[str]
) -> Iterator[str]:
    """Say which requirements are not followed."""
    if set_aside:
        yield (
            f"{name} asks for {first_few(set_aside)}. That is ignored, since each environment has "
            "its own Paddle."
        )
    if not_installed:
        yield (
            f"{name}: only packages on your index are installed, so this is ignored: "
            f"{first_few(not_installed)}. Add what is needed with `--with`."
        )


def _one_of(name: str, known: Collection[str], kind: str) -> str:
    for each in known:
        if canonicalize_name(each) == canonicalize_name(name):
            return each
    remedy = suggestion(name, known) if known else "It has none."
    raise InputError(f"The project has no {kind} `{one_line(name, 40)}`. {remedy}")


def required_pytest(folder: Path) -> str:
    """The requirement on pytest. An older one would refuse the settings, or silently miss them."""
    for path in (folder / name for name in _PYTEST_FILES if (folder / name).is_file()):
        # pytest says itself what is wrong with a file.
        with suppress(tomllib.TOMLDecodeError, configparser.Error, AttributeError, TypeError):
            if (oldest := _oldest_for(path)) is not None:
                return f"pytest>={oldest}" if re.fullmatch(r"\d+(\.\d+)*", oldest) else "pytest"
    return "pytest"


def _oldest_for(path: Path) -> str | None:
    """The oldest version that suits a file, or "" for any. None if it has no settings of pytest."""
    if path.suffix != ".toml":
        section = read_sections(path).get("tool:pytest" if path.name == "setup.cfg" else "pytest")
        return None if section is None else section.get("minversion", "")
    document = tomllib.loads(read_text(path, MAX_BYTES))
    table = (document.get("tool", {}) if path.name == "pyproject.toml" else document).get("pytest")
    if table and "ini_options" in table:
        return str(table["ini_options"].get("minversion", ""))
    if not table:
        return None
    oldest = str(table.get("minversion", ""))
    return oldest if re.match(r"9|\d\d", oldest) else _READS_TOML
