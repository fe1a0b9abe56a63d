# /// script
# dependencies = ["visualdl"]
# ///
from task import Trainer
from visualdl import LogWriter

with LogWriter(logdir="vdl") as writer:
    for step, loss in enumerate(Trainer().losses()):
        writer.add_scalar(tag="train/loss", step=step, value=loss)
