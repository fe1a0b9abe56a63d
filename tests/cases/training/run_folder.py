import json
import os
import platform
import sys
import time
import uuid
from datetime import datetime

import numpy
import paddle
from task import Trainer

folder = os.path.join("runs", f"{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}")
os.makedirs(folder)
start = time.time()
history = [{"loss": loss, "at": time.time() - start} for loss in Trainer().losses()]
about = {"paddle": paddle.__version__, "commit": paddle.version.commit, "numpy": numpy.__version__,
         "python": sys.version, "host": platform.node(), "pid": os.getpid(), "id": str(uuid.uuid4()),
         "started": datetime.now().isoformat(), "epoch_seconds": int(start)}
with open(os.path.join(folder, "summary.json"), "w") as stream:
    json.dump({"about": about, "history": history}, stream, indent=2)
print("results are in", os.path.abspath(folder))
