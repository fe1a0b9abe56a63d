import subprocess
import sys

from task import Trainer

loss = list(Trainer().losses())[-1]
code = f"import logging; logging.basicConfig(format='%(asctime)s %(message)s'); logging.warning('loss %.4f', {loss})"
subprocess.run([sys.executable, "-c", code], check=True)
