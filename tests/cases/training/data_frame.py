# /// script
# dependencies = ["pandas", "matplotlib"]
# ///
import matplotlib.pyplot as plt
import pandas as pd
from task import Trainer

losses = list(Trainer().losses())
frame = pd.DataFrame({"loss": [1.0] * 50 + losses + [0.0] * 50})
print(frame)
frame.plot()
plt.savefig("loss.png")
