import os
import threading
import timeit

from task import Trainer

trainer = Trainer(workers=2)
print("pid", os.getpid(), "thread", threading.get_ident(), trainer)
start = timeit.default_timer()
losses = list(trainer.losses(2))
print((sum(losses) / len(losses), timeit.default_timer() - start))
