"""Makes Python write where each thread stands, when it crashes and when the supervisor asks."""

import faulthandler
import os
import signal
from functools import partial

from .patching import around_import


def request_signal() -> int:
    """Give the signal that asks for a dump. Programs use the low real-time signals first."""
    return signal.SIGRTMAX - 3


def dump_stacks_to(descriptor: int) -> None:
    """Send this process's dumps to `descriptor`, so that they stay out of its log."""
    os.set_inheritable(descriptor, False)
    faulthandler.register(request_signal(), descriptor)
    if faulthandler.is_enabled():  # by PYTHONFAULTHANDLER, which asks for them in the log
        return
    enable = partial(faulthandler.enable, descriptor)
    enable()
    # Paddle installs a handler that passes no signal on, so this one has to be put in front of it.
    for name in ("paddle", "paddle.fluid"):
        around_import(name, faulthandler.disable, enable)
