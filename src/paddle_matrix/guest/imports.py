"""Calls back when a script imports a module, without importing that module first."""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Callable, Optional, Sequence


class ImportHook:
    """A finder that calls `before` and `after` around each import of the module `name`.

    Wrapping the loader would put this file into the tracebacks and warnings of that import. So the
    hook watches `_initializing` instead, a flag that importlib sets on the module's spec while the
    module runs.
    """

    def __init__(
        self, name: str, before: Callable[[], object], after: Callable[[], object]
    ) -> None:
        self._name, self._before, self._after = name, before, after

    def find_spec(
        self, name: str, path: Optional[Sequence[str]], target: Optional[ModuleType] = None
    ) -> Optional[ModuleSpec]:
        """Ask the finders after this one for the module, and watch the spec that they give."""
        if name != self._name:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                self._watch(spec)
                return spec
        return None

    def _watch(self, spec: ModuleSpec) -> None:
        original = type(spec)

        def set_attribute(spec: ModuleSpec, name: str, value: object) -> None:
            original.__setattr__(spec, name, value)
            if name == "_initializing" and value:
                self._before()
            elif name == "_initializing":
                spec.__class__ = original
                self._after()

        spec.__class__ = type(original.__name__, (original,), {"__setattr__": set_attribute})


def around_import(name: str, before: Callable[[], object], after: Callable[[], object]) -> None:
    """Call `before` when the import of `name` begins, and `after` when it ends or fails.

    Both are called at once if the module is already imported, as it is after a warm start.
    """
    if name in sys.modules:
        before()
        after()
    else:
        sys.meta_path.insert(0, ImportHook(name, before, after))


def when_imported(name: str, action: Callable[[ModuleType], None]) -> None:
    """Call `action` with the module `name` once it has been imported without an error."""

    def after() -> None:
        if sys.modules.get(name):
            action(sys.modules[name])

    around_import(name, lambda: None, after)
