"""One run of one cell, ready to be scheduled, and its key in the cache."""

import hashlib
from dataclasses import dataclass
from typing import Self

from paddle_matrix.execution.host import Host
from paddle_matrix.execution.jobs import PLAIN, RunMode
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.planning.gpus import Gpu, assign_model
from paddle_matrix.provision.layers.layer import Layer
from paddle_matrix.scripts.missed_files import notable_neighbours
from paddle_matrix.scripts.script import Script
from paddle_matrix.storage import digest


@dataclass(frozen=True, eq=False)
class Task:
    """Run `number` of a cell, counted from 0."""

    cell: PlannedCell
    number: int
    script: Script  # the cell's, with any further files that an earlier try has missed
    layer: Layer
    cards: tuple[Gpu, ...]  # those that may run it, all of one model; none for a CPU cell
    mode: RunMode = PLAIN

    @classmethod
    def on(cls, host: Host, cell: PlannedCell, number: int, script: Script, mode: RunMode) -> Self:
        """Make the task, choosing its layer and GPUs. Raises `Unavailable` if it cannot run."""
        if cards := host.prepare_gpu(cell.environment):
            model = assign_model(cards, str(cell.script.name)).model
            cards = [card for card in cards if card.model == model]
        layer = host.layer(cell.environment, [script])
        return cls(cell, number, script, layer, tuple(cards), mode)

    @property
    def card_model(self) -> str | None:
        return self.cards[0].model if self.cards else None

    def key(self, host: Host) -> str:
        """A hash of everything that can change the outcome."""
        script = self.script
        job = host.job(script, self.cell.environment, self.number, self.mode)
        return digest(
            [self.layer.key, self.card_model, hashlib.sha256(script.source).hexdigest()],
            [
                script.digest,
                script.left_out,
                job.settings | {"neighbours": notable_neighbours(job.neighbours)},
                self.mode.occasion,
                sorted(self.mode.rows or ()),
                self.mode.in_order,
            ],
            host.conditions(script).model_dump(),
        )
