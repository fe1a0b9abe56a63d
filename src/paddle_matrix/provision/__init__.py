"""Downloads locked files and builds environments from them, as Docker images or local folders.

Start at `provisioner`, which drives `download`, `layers` and `disk`. `solve` makes the locks.
"""
