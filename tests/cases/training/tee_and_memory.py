# /// script
# dependencies = ["psutil"]
# ///
import resource
import sys
import time

import psutil
from task import Trainer


class Tee:
    def __init__(self, *streams):
        self.streams = streams

    def write(self, text):
        for stream in self.streams:
            stream.write(text)

    def flush(self):
        for stream in self.streams:
            stream.flush()


sys.stdout = Tee(sys.stdout, open(time.strftime("train_%m-%d_%H.%M.%S.txt"), "w"))
for step, loss in enumerate(Trainer().losses(1)):
    print(f"step {step:3d}  loss {loss:7.4f}  rss {psutil.Process().memory_info().rss / 2**20:.0f} MB")
print("peak", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024, "MB")
