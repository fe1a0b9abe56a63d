# /// script
# dependencies = ["tensorboardX"]
# ///
import time

from task import Trainer
from tensorboardX import SummaryWriter

writer, tic = SummaryWriter(), time.time()
for step, loss in enumerate(Trainer().losses()):
    writer.add_scalar("train/loss", loss, step)
    writer.add_scalar("train/seconds", time.time() - tic, step)
writer.close()
