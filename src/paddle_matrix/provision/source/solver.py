"""Resolves requirements among wheels and source archives, although uv is only ever shown wheels.

Left alone, uv passes over a version that has no wheel, and takes an older one of that package or of
whatever needs it. Its log shows where it did so. Each such version then gets a stand-in: a wheel
that holds only metadata. One that uv chooses is built, and its stand-in gets the real requirements.
This repeats until uv passes over nothing more, and has chosen only what is built.
"""

import datetime
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from paddle_matrix.axes.selectors import describe_releases
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.catalog.locks import File
from paddle_matrix.errors import Unavailable
from paddle_matrix.planning.packages import NotBuilt, Query, Unsolvable, Wheels
from paddle_matrix.provision.solve.wheel_solver import Attempt
from paddle_matrix.provision.source.builder import Builder
from paddle_matrix.provision.source.candidates import Candidate, candidates_among, is_pure

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage

_MAX_TRIED_VERSIONS = 10  # of one package, each built only to find that it does not fit
# In uv's log: it looks for a version of a package, or has found one with a wheel.
_STEP = re.compile(r"(?:Searching for a compatible version of|(Selecting):) ([\w.-]+)")
_CUTOFF = re.compile(r"Solving with exclude-newer: global: (\d{4}-\d\d-\d\dT[\d:.]+Z)")


class SourceSolver:
    """Answers one query."""

    def __init__(
        self,
        query: Query,
        attempt: Callable[[Query, Path], Attempt],
        files_of: Callable[[str], Sequence["DistributionPackage"]],
        builder: Builder,
    ) -> None:
        self._query, self._attempt = query, attempt
        self._files_of, self._builder = files_of, builder
        self._offered: dict[str, Candidate] = {}  # by the name of the stand-in
        self._built: dict[Candidate, File] = {}

    def solve(self) -> Wheels:
        """Raises `Unsolvable` or `NotBuilt`. A builder that only looks leaves wheels unbuilt."""
        with tempfile.TemporaryDirectory(prefix="paddle-matrix-") as name:
            while True:
                answer, trace = self._attempt(self._query, Path(name))
                if further := self._passed_over(trace):
                    for candidate in further:
                        self._offered[candidate.unbuilt.name] = candidate
                        _write_stand_in(Path(name), candidate, ())
                    continue
                if isinstance(answer, Unsolvable):
                    raise answer
                if answer and not _STEP.search(trace):
                    raise Unavailable(
                        "This version of uv does not show which packages it passes over for lack "
                        "of a wheel. Upgrade paddle-matrix, or install an older uv beside it."
                    )
                chosen = {f: self._offered[f.name] for f in answer if f.name in self._offered}
                if not (new := [each for each in chosen.values() if each not in self._built]):
                    return tuple(self._built[chosen[f]] if f in chosen else f for f in answer)
                self._build(new, Path(name))

    def _build(self, candidates: Sequence[Candidate], folder: Path) -> None:
        for candidate in candidates:
            self._refuse_if_hopeless(candidate)
        for candidate in candidates:
            wheel = self._built[candidate] = self._builder.wheel_of(candidate, self._query.python)
            _write_stand_in(folder, candidate, self._builder.requirements_of(wheel))

    def _refuse_if_hopeless(self, candidate: Candidate) -> None:
        if (pythons := candidate.compiled_for) is not None:
            known = shipped_catalog().system.pythons
            others = f", only for {describe_releases(pythons, known)}" if pythons else ""
            raise Unsolvable(
                f"{candidate.package} {candidate.version} has no wheel for Python "
                f"{self._query.python}{others}, and its machine code needs a compiler, which "
                "environments do not have."
            )
        if sum(each.package == candidate.package for each in self._built) >= _MAX_TRIED_VERSIONS:
            raise NotBuilt(
                f"{_MAX_TRIED_VERSIONS} versions of {candidate.package} were built from source, "
                "and none suits the other packages. Name a version of it that does."
            )

    def _passed_over(self, trace: str) -> list[Candidate]:
        """The archives that uv should have been able to choose, and has not yet been offered.

        A package that has had machine code keeps to its wheels, unless none of them would do.
        """
        lacking = dict(_lacking_wheels(trace))
        pure = (name for name in lacking if is_pure(self._files_of(name)))
        if found := [each for name in pure for each in self._new_candidates(name, trace)]:
            return found
        stuck = (self._new_candidates(name, trace) for name in lacking if lacking[name])
        return next(filter(None, stuck), [])

    def _new_candidates(self, package: str, trace: str) -> list[Candidate]:
        # uv applies no date to the stand-ins. Its log has the query's, or else the user's own.
        logged = _CUTOFF.search(trace)
        cutoff = logged and datetime.datetime.fromisoformat(logged[1])
        return [
            each
            for each in candidates_among(package, self._files_of(package))
            if self._query.python in each.pythons
            and each.unbuilt.name not in self._offered
            and (not cutoff or (each.uploaded and each.uploaded.timestamp() < cutoff.timestamp()))
        ]


def _lacking_wheels(trace: str) -> Iterator[tuple[str, bool]]:
    """Each package of which uv passed over a version, and whether it at first found none at all."""
    selected, stuck = set(), set()
    for name, steps in groupby(_STEP.findall(trace), key=lambda step: step[1]):
        found = [bool(step[0]) for step in steps]
        if any(found):
            selected.add(name)
        elif name not in selected:
            stuck.add(name)
        if found.count(False) > found.count(True):
            yield name, name in stuck


def _write_stand_in(folder: Path, candidate: Candidate, fields: Sequence[str]) -> None:
    name = candidate.unbuilt.name
    own = ("Metadata-Version: 2.1", f"Name: {candidate.package}", f"Version: {candidate.version}")
    with zipfile.ZipFile(folder / name, "w") as wheel:
        info = f"{name.rsplit('-', 3)[0]}.dist-info"
        wheel.writestr(f"{info}/METADATA", "\n".join([*own, *fields, ""]))
