import logging

from task import Trainer

# After Paddle's import, this does nothing on some releases.
logging.basicConfig(level=logging.INFO, format="%(asctime)s %(process)d %(message)s")
for step, loss in enumerate(Trainer().losses()):
    logging.info("step %d loss %.4f", step, loss)
