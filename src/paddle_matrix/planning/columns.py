"""The columns that matrix.yaml and the options ask for, as environments."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product

from packaging.specifiers import SpecifierSet

from paddle_matrix.axes import CUDA, CUDNN, DEVICE, PADDLE, PYTHON, Axis, Column, ColumnLabels
from paddle_matrix.axes.selectors import describe_releases, ordered, parse_selector
from paddle_matrix.catalog.builds import Catalog
from paddle_matrix.catalog.selection import select_pythons, select_series
from paddle_matrix.config.axes import Wanted
from paddle_matrix.config.matrix import Project
from paddle_matrix.config.options import Options
from paddle_matrix.errors import InputError
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.hardware import Choice, HardwarePlanner, Machine, describe_choices
from paddle_matrix.planning.resolver import Resolver
from paddle_matrix.scripts.script import Script
from paddle_matrix.vocabulary import Device, is_release, version_key

MAX_COLUMNS = 1000


class ColumnPlanner:
    """Combines the values of all axes. An option overrides matrix.yaml for the same axis."""

    def __init__(
        self, project: Project, options: Options, resolver: Resolver, machine: Machine | None = None
    ) -> None:
        """With a `machine`, the GPU columns are those that suit its cards."""
        self.project, self.options, self.resolver = project, options, resolver
        self.machine = machine
        self.wanted: Wanted = project.matrix.wanted | options.wanted
        self._hardware_of = cache(self._plan_hardware)  # the catalogue grows with what is asked for

    @property
    def catalog(self) -> Catalog:
        return self.resolver.catalog

    @property
    def hardware(self) -> HardwarePlanner:
        return self._hardware_of(self.catalog)

    @property
    def devices(self) -> Sequence[Device]:
        return self.options.devices or self.project.matrix.devices

    def releases(self) -> list[str]:
        return self._select(PADDLE, self.resolver.supply.select)

    def environments(
        self, releases: Sequence[str], requires_python: SpecifierSet | None, needs_gpu: bool
    ) -> list[Environment]:
        """The environments of these releases, excluded ones too, in the order of their columns.

        `needs_gpu` says that they are for scripts which run on nothing else.
        """
        choices = self._choices(releases)
        self._refuse_too_many(len(choices))
        found: dict[Column, Environment] = {}
        for column, instead_of in choices:
            if not needs_gpu and self._is_hidden_gpu_column(column):
                continue
            resolved = self._environments_on(column, requires_python)
            if instead_of:
                replaced = self._environments_on(instead_of, requires_python)
                pairs = zip(resolved, replaced, strict=True)
                resolved = [replace(new, instead_of=old.column) for new, old in pairs]
            for environment in resolved:
                found.setdefault(environment.column, environment)
        return [found[column] for column in ColumnLabels(found).columns]

    def may_look_up(self, script: Script) -> bool:
        """Whether to ask the index about its `dependencies`. A stranger's only if it can run."""
        return self.machine.has_runtime() if self.machine else not script.is_from_a_stranger

    def is_given(self, axis: Axis) -> bool:
        """Whether an option or matrix.yaml says which Pythons, or values of a package, to take.

        Of CUDA and cuDNN only the options count, since matrix.yaml always has a cuDNN.
        """
        if axis in (CUDA, CUDNN):
            return bool(self.options.cuda or self.options.cudnn)
        if axis == PYTHON:
            return bool(self.options.python or self.project.matrix.python)
        return axis in self.wanted

    def is_excluded(self, column: Column) -> bool:
        return any(rule.covers(column) for rule in self.project.matrix.exclude)

    def fixed_columns(self, releases: Sequence[str]) -> list[Column]:
        """Each combination of release, device, CUDA, cuDNN and Python: the fixed axes."""
        return [choice.column for choice in self._choices(releases)]

    def gpu_choices(self, release: str) -> list[Choice]:
        """A release's combinations of CUDA and cuDNN."""
        if not self.machine:
            return list(map(Choice, self.hardware.columns(release)))
        return self.hardware.choices_for_machine(release, self.machine, self.is_excluded)

    def _plan_hardware(self, catalog: Catalog) -> HardwarePlanner:
        cuda = self._select(CUDA, partial(select_series, CUDA, known=list(catalog.cuda)))
        cudnn = self._select(CUDNN, partial(select_series, CUDNN, known=catalog.cudnn_versions))
        return HardwarePlanner(catalog, cuda, cudnn, insists_on_cudnn=bool(self.options.cudnn))

    def _is_hidden_gpu_column(self, column: Column) -> bool:
        """Whether to leave out a GPU column that this machine cannot run and nothing asked for.

        The GPU columns of Paddle 1.x and of a user's own build are never left out.
        """
        build, options = self.resolver.build_of(column), self.options
        always_shows = build.address or version_key(build.release).major < 2
        if always_shows or not (self.machine and column.cudnn):
            return False
        asked = (options.device, options.cuda, options.cudnn, options.column, options.strict_axes)
        if any(asked) or self.project.matrix.model_fields_set & {"devices", "cuda"}:
            return False
        return not self.machine.can_use_gpu_with(build)

    def _choices(self, releases: Sequence[str]) -> list[Choice]:
        """The combinations of the fixed axes. Raises `InputError` if there is none."""
        hardware: list[Choice] = []
        for release, device in product(dict.fromkeys(releases), dict.fromkeys(self.devices)):
            on_cpu = [Choice(Column.of({PADDLE.name: release, DEVICE.name: "cpu"}))]
            hardware += self.gpu_choices(release) if device == "gpu" else on_cpu
        choices = [with_python for choice in hardware for with_python in self._on_pythons(choice)]
        if not choices and not self.options.column:
            catalog = self.catalog
            raise InputError(
                f"There is no GPU build of {describe_releases(releases, catalog.releases)} with "
                f"the CUDA and cuDNN asked for. {describe_choices(catalog, ordered(releases)[-1])} "
                "Choose with `--cuda` and `--cudnn`, or use `--device cpu`."
            )
        # A release that was named must not vanish. Its column says why it cannot run.
        lacking = set(releases) - {choice.column.paddle for choice in choices}
        named = [release for release in ordered(lacking) if self._is_named(release)]
        return choices + [Choice(Column.of({PADDLE.name: r, DEVICE.name: "gpu"})) for r in named]

    def _environments_on(self, base: Column, requires: SpecifierSet | None) -> list[Environment]:
        """A column of the fixed axes, with each combination of packages and variables."""
        names = [axis.name for axis in self.wanted]
        wanted = [
            Column.of(dict(base.chosen) | dict(zip(names, values, strict=True)))
            for values in product(*self.wanted.values())
        ]
        if PYTHON in base.chosen_axes:
            return [self.resolver.resolve(column) for column in wanted]
        return self.resolver.resolve_on_one_python(wanted, requires or SpecifierSet())

    def _is_named(self, release: str) -> bool:
        """Whether the release was asked for by name, and not through a range or `all`."""
        selector = parse_selector(self.options.paddle or self.project.matrix.paddle)
        return not (selector.everything or (is_release(release) and selector.spans(release)))

    def _on_pythons(self, choice: Choice) -> list[Choice]:
        """The column on each Python that is asked for, or itself if that is left open."""
        column, instead_of = choice
        own, known = self.resolver.build_of(column).pythons, self.catalog.system.pythons
        pythons = self._select(PYTHON, lambda text: select_pythons(text, own, known))
        return [
            Choice(column.replacing(PYTHON, p), instead_of and instead_of.replacing(PYTHON, p))
            for p in pythons
        ] or [choice]

    def _select(self, axis: Axis, select: Callable[[str], list[str]]) -> list[str]:
        """Call `select` with the option's text, or else matrix.yaml's. An error names which."""
        option = getattr(self.options, axis.name)
        text = option or getattr(self.project.matrix, axis.name)
        try:
            return select(text) if text else []
        except ValueError as error:
            if option:
                raise InputError(f"--{axis.name}: {error}") from error
            raise self.project.error((axis.name,), f"{axis.name}: {error}") from error

    def _refuse_too_many(self, fixed: int) -> None:
        sizes = {axis: len(values) for axis, values in self.wanted.items() if len(values) > 1}
        if (count := fixed * math.prod(sizes.values())) > MAX_COLUMNS:
            factors = [f"{size} of {axis.title}" for axis, size in list(sizes.items())[:8]]
            if len(sizes) > len(factors):
                factors.append("…")
            amount = f"{count:,}" if count < 10**12 else "trillions of"
            raise InputError(
                f"This asks for {amount} environments, and the limit is {MAX_COLUMNS:,}. Every "
                f"value is combined with every other: {fixed} of release, device and Python"
                f"{''.join(f' x {factor}' for factor in factors)}. "
                "Vary fewer things in one run, or use `bisect`."
            )
