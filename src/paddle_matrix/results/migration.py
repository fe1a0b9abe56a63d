"""Results of earlier releases, completed with what is recorded today. No stored value changes."""

from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

from paddle_matrix.axes import CUDA, CUDNN, DEVICE, NUMPY, PADDLE, PYTHON
from paddle_matrix.catalog.builds import ORIGINAL_CUDA, shipped_catalog
from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.results.cell import Cell, Conditions, InColumn
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.model import Results, SelfCheck
from paddle_matrix.results.printouts import Experiment, Origin, Printout
from paddle_matrix.results.record import version_series
from paddle_matrix.vocabulary import Device, Language, Outcome, Verdict

RecordT = TypeVar("RecordT", bound=InColumn)

# Format 1 has no `axis`, but each of its verdicts could blame only one.
_BLAMED = dict.fromkeys([Verdict.FIXED, Verdict.REGRESSED, Verdict.MIXED], PADDLE)
_BLAMED |= {Verdict.ENVIRONMENT: CUDNN, Verdict.DEVICE_SPECIFIC: DEVICE}
# Up to 0.2.0, only this start of its message marked a crash at exit.
_DIED_AT_EXIT = "It died while exiting, after a good run."
_IN_A_CHINESE_REPLY = "复现命令："  # the line before the command that repeats the run


def migrate(results: Results) -> Results:
    """`results` with the fields that are newer than they are.

    A record without axes gets the release's own CUDA, Python and NumPy.
    """
    seen = {
        e.column: _axes_from_self_check(e.self_check) for e in results.environments if e.self_check
    }

    def with_axes(record: RecordT) -> RecordT:
        if record.axes:
            return record
        axes = seen.get(record.column) or _axes_from_catalog(record.paddle, record.device)
        axes = _with_cuda(axes, record.paddle) if record.cudnn else axes
        return record.revised(axes=axes, default_axes=_names(axes))

    return results.revised(
        cells=tuple(_with_stage_of_crash(with_axes(cell)) for cell in results.cells),
        controls=tuple(map(_with_stage_of_crash, results.controls)),
        environments=tuple(map(with_axes, results.environments)),
        findings=tuple(_with_figures(_with_axis(finding)) for finding in results.findings),
    )


def _with_stage_of_crash(cell: Cell) -> Cell:
    failure = cell.failure
    if failure and cell.outcome is Outcome.CRASH and failure.message.startswith(_DIED_AT_EXIT):
        return cell.revised(failure=failure.revised(at_exit=True))
    return cell


def _with_axis(finding: Finding) -> Finding:
    axis = None if finding.axis else _BLAMED.get(finding.verdict)
    return finding.revised(axis=axis.name) if axis else finding


def _with_figures(finding: Finding) -> Finding:
    """Up to 0.2.0, a file has only the sentence of each difference."""
    if all(each.has_figures is not None for each in finding.differences):
        return finding
    marked = (d.revised(has_figures=any(map(str.isdigit, d.change))) for d in finding.differences)
    return finding.revised(differences=tuple(marked))


def _axes_from_self_check(check: SelfCheck) -> FrozenMap[str] | None:
    if not (check.python and check.numpy):
        return None
    return FrozenMap({PYTHON.name: version_series(check.python), NUMPY.name: check.numpy})


@cache
def _axes_from_catalog(release: str, device: Device) -> FrozenMap[str]:
    """What the catalogue gives a release. Empty for one that it does not have."""
    build = shipped_catalog().build_for(release, device)
    if build is None:
        return FrozenMap()
    numpy = {file.package: file.version for file in build.lock.files if file.package == NUMPY.name}
    return FrozenMap({PYTHON.name: build.python, **numpy})


@cache
def _with_cuda(axes: FrozenMap[str], release: str) -> FrozenMap[str]:
    cudas = shipped_catalog().cudas_of(release)  # none for a user's own build
    return FrozenMap({CUDA.name: cudas[0].version if cudas else ORIGINAL_CUDA, **axes})


@cache
def _names(axes: FrozenMap[str]) -> tuple[str, ...]:
    return tuple(axes)


def conditions_of(cell: Cell) -> Conditions:
    """A cell's conditions. Format 1 has only three, in fields of the cell itself.

    They are not filled in on reading, since 0.2.0 has stored null for such a cell.
    """
    return cell.conditions or _early_conditions(cell.no_adapt, cell.timeout, cell.memory)


@lru_cache(maxsize=1 << 8)
def _early_conditions(
    no_adapt: tuple[str, ...], timeout: float | None, memory: int | None
) -> Conditions:
    return Conditions(no_adapt=no_adapt, timeout=timeout, memory=memory)


class _StoredEvidence(Evidence):
    both_places: bool = False  # it made a CPU and a GPU place; only in runs from before `asked`


def migrate_evidence(data: bytes) -> Evidence:
    """Read the evidence that any release has stored. Raises `ValidationError` if it is damaged."""
    fields = dict(_StoredEvidence.model_validate_json(data))
    if fields.pop("both_places"):
        fields["asked"] += (("place", "cpu"), ("place", "gpu"))
    return Evidence(**fields)


def language_of_reply(*places: Path) -> Language:
    """The language of the first of these replies that exists. Format 1 does not store it."""
    for path in places:
        with suppress(OSError):
            lines = path.read_text("utf-8", "replace").split("\n")
            return "zh" if _IN_A_CHINESE_REPLY in lines else "en"
    return "en"


def migrate_printout(printout: Printout, number: int) -> Printout:
    """Run `number` of a cell as 0.2.0 stored it, with its `OUTPUTS` among the other output.

    Its further runs had other seeds. What stayed the same in them has passed a harder test than
    that of a `moved` run, so they stand in for those.
    """
    if printout.process is not None:
        return printout
    origins, pieces = list(printout.origins), list(printout.pieces)
    for name, checksum in printout.outputs.items():
        pieces.append((len(origins), f"{checksum}\n"))
        origins.append(Origin(stream="outputs", key=name, holds_arrays=True))
    experiment = Experiment("moved", number - 1) if number else None
    return Printout(origins=tuple(origins), pieces=tuple(pieces), process=0, experiment=experiment)
