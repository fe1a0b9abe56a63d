"""The verdict on one script, and the differences that it rests on."""

from pydantic import Field

from paddle_matrix.results.cell import InScript
from paddle_matrix.results.printouts import Stream
from paddle_matrix.results.record import Record
from paddle_matrix.scripts.notebook_cells import InCell
from paddle_matrix.vocabulary import Verdict


class Drift(Record):
    """One entry of `OUTPUTS` that differs between two columns."""

    output: str
    before: str
    after: str
    change: str
    largest: float | None = Field(default=None, description="The largest absolute difference")


class Series(Record):
    """A number that one line gives again and again, such as a loss, on both sides."""

    name: str = Field(description="The word before it, or its key in a file")
    length: int
    counter: str = Field(
        description="What the line calls its steps, or `value` if they are counted"
    )
    parts_at: int = Field(description="The first step at which it differs beyond the tolerance")
    rounding_from: int | None = Field(
        description="The first step at which it differs at all, if that is only by rounding"
    )
    steps: tuple[int, ...] = Field(description="At most 200: the line's own counter, or from 1")
    before: tuple[float | None, ...] = Field(description="At those steps. Null if not finite")
    after: tuple[float | None, ...]


class Difference(Record):
    """One line of output, or one array, that differs between two sets of columns."""

    before: str
    after: str
    before_text: str | None = Field(description="Null if it printed no such line")
    after_text: str | None
    change: str
    has_figures: bool | None = Field(
        default=None, description="Whether `change` has more than words such as `True`"
    )
    script_file: str | None = None
    script_line: int | None = Field(default=None, description="The statement that printed it")
    script_code: str | None = None
    script_cell: InCell | None = Field(
        default=None, description="Where that line is, in a notebook"
    )
    stream: Stream = "stdout"
    path: str | None = Field(default=None, description="The file that the script wrote it to")
    key: str | None = Field(default=None, description="Its key in that file, or in `OUTPUTS`")
    series: Series | None = None


class Slowdown(Record):
    """The least of its own time that a script took in two columns, in runs that took turns."""

    before: str
    after: str
    before_seconds: float
    after_seconds: float


class Finding(InScript):
    """What the cells of one script say together."""

    verdict: Verdict
    axis: str | None = Field(default=None, description="What the verdict blames")
    before: str | None = Field(
        default=None, description="The last release, or value of `axis`, before the boundary"
    )
    after: str | None = Field(default=None, description="The first one after it")
    fails_with: tuple[str, ...] = Field(default=(), description="The values of `axis` that fail")
    passes_with: tuple[str, ...] = Field(default=(), description="Those that pass")
    also_depends_on: tuple[str, ...] = Field(default=(), description="Other axes that matter too")
    also_differ: tuple[str, ...] = Field(
        default=(), description="Other axes on which the two sides of a boundary differ"
    )
    order_dependent: bool = Field(default=False, description="The tests before it decide")
    summary: str = ""
    notes: tuple[str, ...] = ()
    same_output: tuple[tuple[str, ...], ...] = Field(
        default=(), description="For `changed`, the ids of the columns that have each output"
    )
    differences: tuple[Difference, ...] = ()
    not_compared: tuple[str, ...] = Field(
        default=(), description="Each part of the output that could not be compared, and why"
    )
    slowdown: Slowdown | None = None
    drifts: tuple[Drift, ...] = ()
    distances: dict[str, dict[str, float]] = Field(
        default={}, description="For each output that moved, each column's distance from the first"
    )
