# /// script
# dependencies = ["loguru"]
# ///
from loguru import logger
from task import Trainer

logger.remove()
logger.add("logs/train_{time}.log", enqueue=True)
for step, loss in enumerate(Trainer().losses()):
    logger.debug(f"iter={step} loss={loss:.5f}")
logger.complete()
