"""`report`: merges stored results, and renders them."""

from collections.abc import Sequence
from pathlib import Path

from paddle_matrix.errors import InputError
from paddle_matrix.progress import Monitor
from paddle_matrix.results.folder import ResultFolder, find_result_folders
from paddle_matrix.results.merge import ResultSet
from paddle_matrix.session.publishing import Published, Rendering, publish, read_results
from paddle_matrix.vocabulary import RESULTS


def report(
    folders: Sequence[Path] = (),
    out: Path = Path("reports"),
    rendering: Rendering | None = None,
    monitor: Monitor | None = None,
) -> Published:
    """Merge the results in and below `folders` into `out`, and render them."""
    incoming, unreadable = [], []
    for folder in _result_folders(folders, out):
        try:
            incoming.append(ResultSet(folder, folder.read()))
        except InputError as problem:
            unreadable.append(str(problem))
    if not incoming and not (out / RESULTS).exists():
        raise InputError(
            "\n".join(unreadable)
            or f"There is no {RESULTS} in {out}. Run `paddle-matrix run` first."
        )
    if not incoming:
        read_results(out)  # with nothing to store, another program's file is left where it is
    return publish(out, incoming, rendering or Rendering(), monitor or Monitor(), unreadable)


def _result_folders(roots: Sequence[Path], out: Path) -> list[ResultFolder]:
    found: dict[Path, Path] = {}
    for root in roots:
        is_results_file = root.name == RESULTS and root.is_file()
        below = [root.parent] if is_results_file else find_result_folders(root)
        if not below:
            raise InputError(
                f"There is no {RESULTS} in or below {root}. Give a run's `--out` folder."
            )
        found.update((folder.resolve(), folder) for folder in below)
    # What `out` holds is merged in any case. Named beside others, it has equal standing with them.
    if len(roots) == 1 or out.resolve() not in (root.resolve() for root in roots):
        found.pop(out.resolve(), None)
    return [ResultFolder(folder) for folder in found.values()]
