"""Notices which GPUs a script names, and applies `first-card`, which maps each to GPU 0."""

import os
from functools import wraps
from typing import Any, Callable, Iterable, Set

from .patching import Function, called_from, wrap

_VISIBLE, _SELECTED = "CUDA_VISIBLE_DEVICES", "FLAGS_selected_gpus"


class Cards:
    """The cards that the script in a GPU cell asks for, by their numbers."""

    def __init__(
        self, adapt: bool, send: Callable[..., None], report: Callable[[str], None]
    ) -> None:
        self._adapt, self._send, self._report = adapt, send, report
        self._variables = {name: os.environ.get(name) for name in (_VISIBLE, _SELECTED)}
        self._named: Set[int] = set()

    def restore_variables(self) -> None:
        """Undo the script's choice of cards by variables, which Paddle reads on import."""
        for name, given in self._variables.items():
            chosen = os.environ.get(name, "")
            hides_all = not chosen or chosen.startswith("-")  # which asks for the CPU
            if self._adapt and not hides_all and chosen != (given or "0"):
                os.environ[name] = given or "0"
                self._report("first-card")

    def install(self, core: Any, scratch: str, gpu_is_in_use: Callable[[], bool]) -> None:
        """Watch each way of naming a card. Names such as "gpu:1" all end in a `CUDAPlace`."""

        def numbered(position: int, keyword: str) -> Callable[[Function], Function]:
            def wrapper(real: Function) -> Function:
                @wraps(real)
                def on_first_card(*args: Any, **kwargs: Any) -> Any:
                    number = args[position] if position < len(args) else kwargs.get(keyword)
                    if isinstance(number, int) and number > 0:
                        by_default = [0] if not self._named and gpu_is_in_use() else []
                        self.note([*by_default, number])
                        if self._adapt:
                            self._report("first-card")
                            args = tuple(0 if n == position else a for n, a in enumerate(args))
                            kwargs = {k: 0 if k == keyword else v for k, v in kwargs.items()}
                    elif number == 0 and called_from(scratch):
                        self.note([0])
                    return real(*args, **kwargs)

                return on_first_card

            return wrapper

        def listed(real: Function) -> Function:
            @wraps(real)
            def places(*args: Any, **kwargs: Any) -> Any:
                numbers = args[0] if args else kwargs.get("device_ids")
                if isinstance(numbers, (list, tuple)) and 0 in numbers:
                    self.note([0])
                return real(*args, **kwargs)

            return places

        wrap("CUDAPlace.__init__", numbered(1, "device_id"), core.__name__)
        wrap("AnalysisConfig.enable_use_gpu", numbered(2, "device_id"), core.__name__)
        wrap("cuda_places", listed)

    def note(self, numbers: Iterable[int]) -> None:
        """Tell the supervisor of each card that is named for the first time."""
        for number in numbers:
            if number not in self._named:
                self._named.add(number)
                self._send("asked", purpose="card", device=f"gpu:{number}")
