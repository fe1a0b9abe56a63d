import csv
import time

from task import Trainer

writer = csv.writer(open("history.csv", "w", newline=""))  # which Python closes at its end
writer.writerow(["time", "step", "loss", "seconds"])
tic = time.time()
for step, loss in enumerate(Trainer().losses()):
    writer.writerow([time.ctime(), step, round(loss, 4), time.time() - tic])
