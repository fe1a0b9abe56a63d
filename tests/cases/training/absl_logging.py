# /// script
# dependencies = ["absl-py"]
# ///
from absl import app, logging
from task import Trainer


def main(_):
    for step, loss in enumerate(Trainer().losses()):
        logging.log_every_n(logging.INFO, "loss at %d: %f", 5, step, loss)


app.run(main)
