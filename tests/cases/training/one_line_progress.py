import sys
import time

from task import Trainer

start = time.time()
for step, loss in enumerate(Trainer().losses(), 1):
    done = "=" * step + ">" + "." * (24 - step)
    sys.stdout.write(f"\r[{done}] {step}/24 - {time.time() - start:.0f}s - loss: {loss:.3f}")
print()
