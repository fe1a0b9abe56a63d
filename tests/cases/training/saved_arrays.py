import time

import numpy as np
from task import Trainer

tic = time.time()
rows = [(loss, time.time() - tic) for loss in Trainer().losses()]
np.savez_compressed("curves.npz", table=np.array(rows), names=np.array(["loss", "seconds"]))
np.save("about.npy", {"steps": len(rows), "seconds": rows[-1][1]})
