"""Seeds the global random generators, and tells whether the script has relied on that."""

import hashlib
import itertools
import os
import zlib
from contextlib import suppress
from functools import partial, wraps
from typing import Any, Callable, Dict

from .patching import called_from, wrap


class Seeds:
    """The generators that got the run's seed, until the script gives them one of its own."""

    def __init__(self, seed: int, folder: str, offset: int = 0) -> None:
        """`offset` is added to every seed that Paddle gets, the script's own too."""
        self._seed, self._folder, self._offset = seed, folder, offset
        self._process, self._requests = os.getpid(), itertools.count()
        self._has_drawn: Dict[str, Callable[[], bool]] = {}

    def seed_python(self, module: Any) -> None:
        if hasattr(module, "getstate"):  # a random.py of the user's may have nothing
            self._seed_module(module, module.getstate)

    def seed_numpy(self, module: Any) -> None:
        def state() -> object:
            _, words, *position = module.get_state()
            return words.tobytes(), position

        if hasattr(module, "get_state"):
            self._seed_module(module, state)

    def seed_new_generators(self, module: Any) -> None:
        """Seed each `default_rng()` and `RandomState()` that the script makes without a seed."""
        real = module.randbits

        def randbits(count: int) -> int:
            is_own = os.getpid() == self._process and called_from(self._folder)
            return self._entropy(count) if is_own else int(real(count))

        module.randbits = randbits

    def seed_pytorch(self, module: Any) -> None:
        if hasattr(module, "default_generator"):
            module.default_generator.manual_seed(self._seed)

    def seed_paddle(self, paddle: Any) -> None:
        paddle.seed(self._seed + self._offset)

        def has_drawn() -> bool:
            """Paddle's state cannot be compared, so this compares the next number."""
            generator = paddle.framework.core.default_cpu_generator()
            following = generator.random()
            generator.manual_seed(self._seed + self._offset)
            return bool(following != generator.random())

        self._has_drawn["paddle"] = has_drawn
        real_seed = paddle.seed

        @wraps(real_seed)
        def seed(*args: Any, **kwargs: Any) -> Any:
            self._has_drawn.pop("paddle", None)
            if self._offset:
                return real_seed(*(each + self._offset for each in (*args, *kwargs.values())))
            return real_seed(*args, **kwargs)

        paddle.seed = seed

    def seed_initializers(self) -> None:
        """Give each initializer of Paddle 1.x a seed of its own.

        Other operators stay unseeded, since with a seed they draw the same numbers at every step.
        """
        numbers = itertools.count(self._seed * 1_000_003)

        def seed_for(given: int) -> int:
            if not given:
                self._has_drawn["initializers"] = lambda: True
            # Paddle 1.x starts with nearly the same number for seeds that are close.
            return given or 1 + zlib.crc32(str(next(numbers)).encode()) // 4

        wrap("Block._prepend_op", partial(_with_seeds, seed_for), "paddle.fluid.framework")

    def offset_operators(self) -> None:
        """Add the offset to the seeds that single operators are given."""
        if self._offset:
            for name in ("Block._prepend_op", "Block.append_op"):
                wrap(name, partial(_with_seeds, lambda given: given and given + self._offset))

    def were_used(self) -> bool:
        """Whether another seed would have given the script other numbers. Ask at its end."""
        for has_drawn in list(self._has_drawn.values()):
            with suppress(Exception):
                if has_drawn():
                    return True
        return False

    def _entropy(self, bits: int) -> int:
        """What stands in for the system's: other bits at each call, and the same in each run."""
        self._has_drawn["entropy"] = lambda: True
        text = f"{self._seed} {next(self._requests)}".encode()
        return int.from_bytes(hashlib.shake_128(text).digest(bits // 8), "little")

    def _seed_module(self, module: Any, state: Callable[[], object]) -> None:
        real_seed = module.seed
        real_seed(self._seed)
        seeded = state()
        self._has_drawn[module.__name__] = lambda: state() != seeded

        @wraps(real_seed)
        def seed(*args: Any, **kwargs: Any) -> Any:
            if any(each is not None for each in (*args, *kwargs.values())):
                self._has_drawn.pop(module.__name__, None)
            elif os.getpid() == self._process:  # a worker that reseeds wants numbers of its own
                return real_seed(self._entropy(32))
            return real_seed(*args, **kwargs)

        seed.__module__ = module.__name__  # by which pickle finds it
        seed.__qualname__ = "seed"
        module.seed = seed


def _with_seeds(seed_for: Callable[[int], int], add_operator: Any) -> Callable[..., Any]:
    @wraps(add_operator)
    def add_seeded_operator(*args: Any, **kwargs: Any) -> Any:
        attributes = kwargs.get("attrs") or {}
        if isinstance(attributes.get("seed"), int):
            kwargs["attrs"] = dict(attributes, seed=seed_for(attributes["seed"]))
        return add_operator(*args, **kwargs)

    return add_seeded_operator
