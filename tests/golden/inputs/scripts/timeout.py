# /// script
# [tool.paddle-matrix]
# timeout = 2
# ///
import time

time.sleep(60)
