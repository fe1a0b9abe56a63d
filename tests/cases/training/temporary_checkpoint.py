import os
import tempfile

import paddle
from task import Trainer

trainer = Trainer()
list(trainer.losses())
path = os.path.join(tempfile.mkdtemp(prefix="run-"), "final.pdparams")
paddle.save(trainer.net.state_dict(), path)
print("saved to", path)
