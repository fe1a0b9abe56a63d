"""A column of the matrix: one value for each of its axes."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from paddle_matrix.axes.axis import CUDA, CUDNN, DEVICE, PADDLE, Axis, SortKey
from paddle_matrix.axes.families import RELEASE_DEPENDENT_AXES, Package, axis_named, position
from paddle_matrix.vocabulary import Device

ValuePairs = tuple[tuple[str, str], ...]  # pairs of an axis's name and its value, in a fixed order

# The axes that have a field of their own in results.json. The others are stored under `axes`.
OWN_FIELDS = (PADDLE.name, DEVICE.name, CUDNN.name)

_MAX_ID_SUFFIX = 48  # leaves room for the rest in a Docker tag, which may have 128 characters
_UNSAFE_IN_ID = re.compile(r"[^A-Za-z0-9._-]")


@dataclass(frozen=True, eq=False)
class Column:
    """Where a cell runs. Make one with `Column.of`.

    Only the `chosen` values identify a column. A value that the release has anyway is among the
    `defaults`, even if it was asked for, so that one environment is never two columns.
    """

    chosen: ValuePairs
    defaults: ValuePairs

    @classmethod
    def of(
        cls, chosen: Mapping[str, str | None], defaults: Mapping[str, str] | None = None
    ) -> Self:
        """The column with these values, which are keyed by the names of their axes."""
        return cls(_sorted_pairs(chosen), _sorted_pairs(defaults or {}))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Column) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @cached_property
    def _identity(self) -> str:
        """`chosen` as one string, which remembers its hash. Columns are keys in many hot loops."""
        return repr(self.chosen)

    @cached_property
    def values(self) -> dict[str, str]:
        """Its chosen and default values, by the name of the axis."""
        return dict(_sorted_pairs(dict(self.defaults + self.chosen)))

    @cached_property
    def chosen_axes(self) -> tuple[Axis, ...]:
        return tuple(axis_named(name) for name, _ in self.chosen)

    @property
    def place(self) -> tuple[object, ...]:
        """Its release and hardware."""
        return tuple(map(dict(self.chosen).get, (*OWN_FIELDS, CUDA.name)))

    @property
    def record(self) -> dict[str, Any]:
        """Its fields in results.json and in the JSON of `plan`."""
        own = {name: self.values.get(name) for name in OWN_FIELDS}
        axes = {name: value for name, value in self.values.items() if name not in own}
        return own | {"axes": axes, "default_axes": [name for name, _ in self.defaults]}

    def value(self, axis: Axis) -> str:
        return self.values.get(axis.name, axis.unspecified)

    @property
    def paddle(self) -> str:
        return self.value(PADDLE)

    @property
    def device(self) -> Device:
        return "gpu" if self.value(DEVICE) == "gpu" else "cpu"

    @property
    def cuda(self) -> str | None:
        return self.values.get(CUDA.name)

    @property
    def cudnn(self) -> str | None:
        return self.values.get(CUDNN.name)

    def fits(self, axis: Axis, pattern: str) -> bool:
        """Whether its value fits a pattern. `default` fits whatever was not chosen."""
        if pattern == axis.unspecified:
            return axis not in self.chosen_axes and self.has(axis)
        return axis.covers(pattern, self.value(axis))

    def has(self, axis: Axis) -> bool:
        """Whether the axis applies to it at all, as CUDA does not to a CPU column."""
        return axis.is_software or axis.name in self.values

    @cached_property
    def is_unresolved(self) -> bool:
        """Whether it has a package's specifier, which could not be resolved to a version."""
        packages = (axis for axis in self.chosen_axes if isinstance(axis, Package))
        values = ((axis, self.value(axis)) for axis in packages)
        return any(value != axis.NONE and not axis.is_version(value) for axis, value in values)

    def resolves(self, request: "Column") -> bool:
        """Whether the unresolved column `request` could have been resolved to this one."""
        return not self.is_unresolved and all(
            self.fits(axis, axis.specifier(request.value(axis)))
            if isinstance(axis, Package)
            else self.value(axis) == request.value(axis)
            for axis in request.chosen_axes
        )

    def replacing(self, axis: Axis, value: str) -> "Column":
        """The chosen values of this column, with one of them set anew."""
        return Column.of(dict(self.chosen) | {axis.name: value})

    def without(self, axis: Axis) -> ValuePairs:
        """A key that two columns share if they differ in nothing but `axis`."""
        return tuple(pair for pair in self._compared if pair[0] not in axis.parts)

    def differences(self, other: "Column") -> list[Axis]:
        """The axes on which the two differ, apart from packages that neither has chosen."""
        shared = self.values.keys() & other.values
        both_know = (axis for axis in RELEASE_DEPENDENT_AXES if axis.name in shared)
        axes = in_order([*self.chosen_axes, *other.chosen_axes, *both_know])
        differing = [axis for axis in axes if self.value(axis) != other.value(axis)]
        parts = {name for axis in differing for name in axis.parts if name != axis.name}
        return [axis for axis in differing if axis.name not in parts]

    @cached_property
    def id(self) -> str:
        """A name that is safe in a path, an image tag and a CI artifact, and is unique."""
        where = CUDNN.slug(self.cudnn) if self.cudnn else self.device
        if CUDA in self.chosen_axes:
            where = f"{CUDA.slug(self.value(CUDA))}-{where}"
        suffix = "".join(f"-{axis.slug(self.value(axis))}" for axis in self.chosen_software)
        safe = _UNSAFE_IN_ID.sub("_", suffix)[:_MAX_ID_SUFFIX]
        if safe != suffix:
            safe += "-" + hashlib.sha256(self._identity.encode()).hexdigest()[:8]
        return f"{self.paddle.replace('+', '_')}-{where}{safe}"

    @property
    def hardware(self) -> str:
        return self.describe_hardware(with_cuda=CUDA in self.chosen_axes)

    def describe_hardware(self, with_cuda: bool) -> str:
        """`CPU`, `cuDNN 8.2` or `CUDA 11.2 + cuDNN 8.2`."""
        if not self.cudnn:
            return DEVICE.label(self.device)
        cuda = f"{CUDA.label(self.cuda)} + " if with_cuda and self.cuda else ""
        return cuda + CUDNN.label(self.cudnn)

    @cached_property
    def chosen_software(self) -> tuple[Axis, ...]:
        return tuple(axis for axis in self.chosen_axes if axis.is_software)

    @cached_property
    def order(self) -> tuple[tuple[tuple[int, str], SortKey], ...]:
        """A sort key that needs no other column. The release comes last, so it varies fastest."""
        axes = (*(axis for axis in self.chosen_axes if axis != PADDLE), PADDLE)
        return tuple((position(axis.name), axis.sort_key(self.value(axis))) for axis in axes)

    @cached_property
    def _compared(self) -> ValuePairs:
        axes = {axis.name for axis in (*self.chosen_axes, *RELEASE_DEPENDENT_AXES)}
        return tuple(pair for pair in self.values.items() if pair[0] in axes)

    def __str__(self) -> str:
        software = (axis.label(self.value(axis)) for axis in self.chosen_software)
        return ", ".join([f"{self.paddle} {self.hardware}", *software])


def in_order(axes: Iterable[Axis]) -> list[Axis]:
    """Each of `axes` once, in the order in which a column lists them."""
    return sorted(set(axes), key=lambda axis: position(axis.name))


def _sorted_pairs(values: Mapping[str, str | None]) -> ValuePairs:
    known = ((name, value) for name, value in values.items() if value is not None)
    return tuple(sorted(known, key=lambda pair: position(pair[0])))
