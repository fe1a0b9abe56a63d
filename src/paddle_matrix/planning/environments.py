"""An environment: a column, and everything that fills it."""

from dataclasses import dataclass, field

from paddle_matrix.axes import FIXED_AXES, Column, Package, Variable
from paddle_matrix.catalog.builds import Build
from paddle_matrix.catalog.cuda import Cuda
from paddle_matrix.errors import Unavailable
from paddle_matrix.planning.packages import Changes, Wheels
from paddle_matrix.secrets.hiding import NO_SECRETS, Secrets


@dataclass(frozen=True)
class Environment:
    """A column with its build, Python and packages. Equal if columns and builds are equal."""

    column: Column
    build: Build
    python: str = field(compare=False)
    locked: Wheels = field(default=(), compare=False)  # the build's dependencies on this Python
    packages: Wheels = field(default=(), compare=False)  # those, with `changes` applied
    changes: Changes = field(default_factory=dict, compare=False)
    obstacle: Unavailable | None = field(default=None, compare=False)  # why it cannot exist
    # The column that was asked for, if this one replaces it because the GPU cannot run it.
    instead_of: Column | None = field(default=None, compare=False)
    secrets: Secrets = field(default=NO_SECRETS, compare=False)  # what its placeholders stand for

    @property
    def columns(self) -> tuple[Column, ...]:
        """Its column, and the one that it takes the place of."""
        return (self.column, self.instead_of) if self.instead_of else (self.column,)

    @property
    def cuda(self) -> Cuda | None:
        """The CUDA of a GPU column. None in a CPU column, even where a GPU wheel fills it."""
        return self.build.cuda if self.column.device == "gpu" else None

    @property
    def variables(self) -> dict[str, str]:
        """The environment variables that its column sets, with their real values."""
        axes = (axis for axis in self.column.chosen_axes if isinstance(axis, Variable))
        return {axis.title: self.secrets.revealed(self.column.value(axis)) for axis in axes}

    @property
    def left_out(self) -> tuple[str, ...]:
        """The packages that were asked to be absent."""
        absent = (name for name, wanted in self.changes.items() if wanted == Package.NONE)
        return tuple(sorted(absent))

    @property
    def image_column(self) -> Column:
        """Its column without the variables, which need no image of their own."""
        axes = (axis for axis in self.column.chosen_axes if not isinstance(axis, Variable))
        chosen = {axis.name: self.column.value(axis) for axis in axes}
        return Column.of(chosen, dict(self.column.defaults))

    @property
    def unchanged(self) -> "Environment":
        """The same build, hardware and Python, with the packages of its lock."""
        fixed = (axis for axis in self.column.chosen_axes if axis in FIXED_AXES)
        column = Column.of({axis.name: self.column.value(axis) for axis in fixed})
        return Environment(column, self.build, self.python, self.locked, self.locked)

    @property
    def is_customised(self) -> bool:
        """Whether its Python or packages differ from the release's own, which are known to work."""
        return bool(self.image_column.chosen_software)
