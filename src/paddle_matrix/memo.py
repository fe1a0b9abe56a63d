"""Caches a function's results and its failures."""

from collections.abc import Callable, Hashable
from typing import TypeVar, TypeVarTuple

from paddle_matrix.errors import Unavailable

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


def remembered(function: Callable[[*Arguments], Result]) -> Callable[[*Arguments], Result]:
    """Like `functools.cache`, but an `Unavailable` is remembered too, and raised again.

    A missing Docker engine or GPU is then looked for once, and not once for every cell.
    """
    results: dict[Hashable, Result] = {}
    problems: dict[Hashable, Unavailable] = {}

    def remembering(*arguments: *Arguments) -> Result:
        if arguments in problems:
            raise problems[arguments].with_traceback(None)
        if arguments not in results:
            try:
                results[arguments] = function(*arguments)
            except Unavailable as problem:
                problems[arguments] = problem
                raise
        return results[arguments]

    return remembering
