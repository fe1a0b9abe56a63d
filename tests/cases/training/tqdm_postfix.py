# /// script
# dependencies = ["tqdm"]
# ///
import time

from task import Trainer
from tqdm import tqdm

trainer = Trainer()
for epoch in range(2):
    bar = tqdm(trainer.loader, desc=f"epoch {epoch}", leave=False)
    for batch in bar:
        time.sleep(0.03)
        bar.set_postfix(loss=f"{trainer.step(batch):.4f}")
