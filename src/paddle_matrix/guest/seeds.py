"""Seeds the global random generators, and tells whether the script has relied on that."""

from contextlib import suppress
from functools import wraps
from typing import Any, Callable, Dict


class Seeds:
    """The generators that got the run's seed, until the script gives them one of its own."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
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

    def seed_paddle(self, paddle: Any) -> None:
        generator = paddle.seed(self._seed)

        def has_drawn() -> bool:
            """Paddle's state cannot be compared, so this compares the next number."""
            if generator.initial_seed() != self._seed:
                return False
            following = generator.random()
            generator.manual_seed(self._seed)
            return bool(following != generator.random())

        self._has_drawn["paddle"] = has_drawn

    def were_used(self) -> bool:
        """Whether another seed would have given the script other numbers. Ask at its end."""
        for has_drawn in list(self._has_drawn.values()):
            with suppress(Exception):
                if has_drawn():
                    return True
        return False

    def _seed_module(self, module: Any, state: Callable[[], object]) -> None:
        real_seed = module.seed
        real_seed(self._seed)
        seeded = state()
        self._has_drawn[module.__name__] = lambda: state() != seeded

        @wraps(real_seed)
        def seed(*args: Any, **kwargs: Any) -> Any:
            self._has_drawn.pop(module.__name__, None)
            return real_seed(*args, **kwargs)

        seed.__module__ = module.__name__  # by which pickle finds it
        seed.__qualname__ = "seed"
        module.seed = seed
