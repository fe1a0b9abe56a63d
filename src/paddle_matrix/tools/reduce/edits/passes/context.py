"""What a pass knows beside the script."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from paddle_matrix.tools.reduce.edits.drafts import Draft, Edit
from paddle_matrix.tools.reduce.edits.probing import Recording


@dataclass(frozen=True)
class Context:
    recording: Recording = field(default_factory=Recording)  # of this draft, or of an earlier one
    uses_fluid: bool = False  # constants are to be written in the API of Paddle 1.x
    original_names: frozenset[str] = frozenset()  # those that the author wrote


Pass = Callable[[Draft, Context], Iterator[Edit]]
