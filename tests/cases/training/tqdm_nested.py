# /// script
# dependencies = ["tqdm"]
# ///
import time

from task import Trainer
from tqdm import tqdm, trange

trainer = Trainer()
for epoch in trange(3):
    total = 0
    with tqdm(total=len(trainer.loader), ascii=True, unit="batch") as bar:
        for batch in trainer.loader:
            total += trainer.step(batch)
            time.sleep(0.02)
            bar.update()
    tqdm.write(f"epoch {epoch}: {total / len(trainer.loader):.3f}")
