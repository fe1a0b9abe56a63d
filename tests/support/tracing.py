"""The guest's tracer in this process, for scripts that need only NumPy."""

import builtins
import sys
import textwrap
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from unittest import mock

from paddle_matrix.guest.tracer import Tracer
from paddle_matrix.tools.diff.trace_comparison import Trace


def traced(text, whole=(), **given):
    """Run a script with the variables `given`. Gives its trace, and its variables at the end."""
    sent, variables = [], {"__name__": "__main__", **given}
    tracer = Tracer("/work", lambda _, line: sent.append(line), whole)
    with (
        mock.patch.dict(vars(builtins)),
        mock.patch.object(SourceFileLoader, "source_to_code", SourceFileLoader.source_to_code),
        mock.patch("sys.meta_path", list(sys.meta_path)),
        suppress(ZeroDivisionError),
    ):
        exec(tracer.compile_script(textwrap.dedent(text).encode(), "/work/program.py"), variables)
    return Trace.parse(b"".join(sent)), variables


# Forms of Python 3.6 that a careless rewrite would break. It prints what it finds.
AWKWARD = """\
import asyncio, threading
import numpy as np
seen = []
def say(value):
    seen.append(repr(value))
    return value
class Base:
    def f(self): return 1
class Child(Base):
    __hidden = 2
    size: int = say(1) + 1
    def f(self):
        'A docstring.'
        self.total = 0
        self.total += super().f() + self.__hidden
        return self.total, sorted(locals())
say((Child().f(), Child.f.__doc__, Child.__annotations__))
a = np.arange(12).reshape(3, 4)
say(a[1:, ..., ::say(2)].tolist())
a[say(0), [1, 2]] += 5
say(a)[0][0] = say(7)
say(1) < say(0) < say(9)
say(False) and say("never")
say({say("k"): say("v"), **{"x": -1}})
say(max(*iter([1, 2]), **{"key": lambda n: -n}))
say([n * 2 for n in range(3) if n != 1])
say(f"{a[0, 0] + 1:>{say(3)}} {len(seen)!r}")
def numbers():
    got = say((yield 1)) + 1
    yield got
generator = numbers()
say((next(generator), generator.send(4)))
for i, (j, *rest) in enumerate([(1, 2, 3)]):
    say(rest)
else:
    del a
async def later(): return abs(await asyncio.sleep(0, -3))
say(asyncio.new_event_loop().run_until_complete(later()))
thread = threading.Thread(target=lambda: say(2 ** 70)); thread.start(); thread.join()
ragged = say([[1], [2, 3]]) + [[]]
ragged.append(ragged)
say(len(ragged[:]))
try:
    say(1) / 0
except ZeroDivisionError as error:
    say(error.__traceback__.tb_lineno)
print(seen)
"""
