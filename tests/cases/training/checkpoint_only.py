import time

import paddle
from task import Trainer

trainer = Trainer()
list(trainer.losses())
state = {"model": trainer.net.state_dict(), "optimizer": trainer.optimizer.state_dict(), "saved": time.time()}
paddle.save(state, "output/latest.ckpt")
