import json
import time

from task import Trainer

for step, loss in enumerate(Trainer().losses()):
    with open("metrics.jsonl", "a") as stream:
        print(json.dumps({"_timestamp": time.time_ns(), "_step": step, "loss": loss}), file=stream)
