# /// script
# dependencies = ["visualdl"]
# ///
from task import Trainer
from visualdl import LogWriter

with LogWriter(logdir="vdl") as writer:
    for step, loss in enumerate(Trainer().losses(1)):
        writer.add_scalars("curves", {"loss": loss, "rate": 0.05}, step)
