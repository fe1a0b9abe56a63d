# /// script
# dependencies = ["colorlog"]
# ///
import datetime
import logging
import sys
import time

import colorlog
import paddle
from task import Trainer

logger = logging.getLogger("ppkit")
handler = colorlog.StreamHandler(sys.stdout)
handler.setFormatter(colorlog.ColoredFormatter("%(log_color)s[%(asctime)s] %(name)s %(levelname)s: %(message)s", "%Y/%m/%d %H:%M:%S"))
logger.addHandler(handler)
logger.setLevel(logging.INFO)
logger.propagate = False
logger.info(f"train with paddle {paddle.__version__} and device {paddle.get_device()}")
trainer, tic = Trainer(), time.time()
for step, batch in enumerate(trainer.loader):
    reader = time.time() - tic
    loss = trainer.step(batch)
    cost = time.time() - tic
    eta = datetime.timedelta(seconds=int(cost * (100000 - step)))
    logger.info(
        f"epoch: [1/1], global_step: {step}, lr: 0.050000, loss: {loss:.6f}, avg_reader_cost: {reader:.5f} s, "
        f"avg_batch_cost: {cost:.5f} s, ips: {8 / cost:.5f} samples/s, eta: {eta}, data: {100 * reader / cost:.0f}%"
    )
    tic = time.time()
