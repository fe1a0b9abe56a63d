import time

from task import Trainer

start = time.monotonic()
for loss in Trainer().losses(20):
    if time.monotonic() - start > 30:
        print("out of time")
        break
seconds = round(time.monotonic() - start, 3)
print(f"final loss {loss:.4f}, {160 / seconds:.1f} steps/s")
