import time

from task import Trainer

start = time.time()
for step, loss in enumerate(Trainer().losses()):
    if step % 4 == 0:
        print(time.strftime("%Y年%m月%d日 %H时%M分%S秒"), f"第{step}步，损失：{loss:.4f}，耗时{(time.time() - start) * 1000:.0f}毫秒")
