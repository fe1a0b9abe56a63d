import paddle
from task import Trainer

trainer = Trainer()
list(trainer.losses())
trainer.net.eval()
print(trainer.net)
paddle.jit.save(trainer.net, "inference/model", [paddle.static.InputSpec([None, 8])])
