# /// script
# dependencies = ["loguru"]
# ///
import time

from loguru import logger
from task import Trainer

start = time.perf_counter()
for step, loss in enumerate(Trainer().losses()):
    logger.info("step {} | loss {:.4f} | {:.1f} steps/s", step, loss, (step + 1) / (time.perf_counter() - start))
logger.success("finished in {:.2f} s", time.perf_counter() - start)
