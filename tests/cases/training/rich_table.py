# /// script
# dependencies = ["rich"]
# ///
import time

from rich.console import Console
from rich.progress import track
from rich.table import Table
from task import Trainer

trainer, table, console = Trainer(), Table("epoch", "loss", "seconds"), Console()
for epoch in track(range(3), description="training"):
    tic = time.time()
    table.add_row(str(epoch), f"{list(trainer.losses(1))[-1]:.4f}", f"{time.time() - tic:.4f}")
console.print(table)
console.log("done")
