# /// script
# dependencies = ["tqdm"]
# ///
import time

from task import Trainer
from tqdm import tqdm

trainer = Trainer()
bar = tqdm(range(40))
batch = next(iter(trainer.loader))
for step in bar:
    time.sleep(0.02)
    bar.set_postfix({"loss": trainer.step(batch)}, refresh=False)
