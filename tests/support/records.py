"""Made-up results, for testing what is concluded and rendered from results."""

from paddle_matrix.axes import Column
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.ownership import own_files
from paddle_matrix.planning.resolver import Resolver
from paddle_matrix.progress import Monitor
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.evidence import Failure
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.merge import ResultSet, merge
from paddle_matrix.results.model import Results
from paddle_matrix.results.printouts import Origin, Printout
from paddle_matrix.session.inputs import concluded
from paddle_matrix.session.publishing import make_overview

HOSTILE = (
    "a|b `c` ``` <script>alert(1)</script> <img src=x onerror=alert(1)> @octocat #12 **bold** "
    "[link](https://example.test) \x1b[31mred\x00\ufffe ]]> &amp;\n::error::boom\n# heading"
)


def column(paddle, cudnn=None, **software):
    return Column.of(
        {"paddle": paddle, "device": "gpu" if cudnn else "cpu", "cudnn": cudnn} | software
    )


def environment(paddle, cudnn=None):
    """A release as it comes, which needs no package index."""
    return Resolver(shipped_catalog(), index=None).resolve(column(paddle, cudnn))


def cell(paddle, outcome, cudnn=None, scenario="bug", own=None, **more):
    """`own` has the values that come with the release, and `axes` those that were chosen."""
    more |= {"axes": (own or {}) | more.get("axes", {})}
    more |= {"default_axes": [name for name in own or () if more["axes"][name] == own[name]]}
    device = "gpu" if cudnn else "cpu"
    return Cell(
        scenario=scenario, paddle=paddle, device=device, cudnn=cudnn, outcome=outcome, **more
    )


def stored(folder, *cells, **more):
    result_folder = ResultFolder(folder)
    with own_files(folder, Monitor()) as files:
        files.vouch(result_folder.file)
        result_folder.write(Results(cells=cells, **more), files)
    return ResultSet(result_folder, result_folder.read())


def overview_of(folder, *cells, **more):
    source = stored(folder, *cells, **more)
    return make_overview(concluded(merge(source, []), source.folder), source.folder)


def large_matrix(scenarios=100):
    """Every release, with a boundary that moves from one scenario to the next."""
    releases = shipped_catalog().releases
    kinds = ["error", "wrong-result", "crash", "timeout", "incompatible", "out-of-memory"]
    for number in range(scenarios):
        name = f"scenario-{number:03}"
        failure = Failure(
            exception="EnforceNotMet", location=f"op_{number}.cc:7", message="m" * 500
        )
        for position, release in enumerate(releases):
            if position < 3 and number % 2:
                yield cell(release, "not-run", scenario=name, reason="The wheel cannot be had.")
            elif position < number % 50:
                yield cell(release, kinds[number % 6], scenario=name, failure=failure, runs=())
            else:
                yield cell(release, "pass", scenario=name)


def printout(texts, **origin):
    """What a script printed: one text from line 1, or a list with that of each line."""
    texts = [texts] if isinstance(texts, str) else texts
    origins = [Origin(file="bug.py", line=n + 1, code="print(x)") for n in range(len(texts))]
    origins[0] = origins[0].model_copy(update=origin)
    return Printout(origins=origins, pieces=[(n, f"{text}\n") for n, text in enumerate(texts)])
