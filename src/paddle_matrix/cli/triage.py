"""The commands `triage` and `post`, which answer an issue."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from paddle_matrix.cli.arguments import (
    FOLDER,
    PATH,
    ReplyingCommand,
    amount_of_disk,
    as_options,
    options,
    seconds,
)
from paddle_matrix.cli.backlog import backlog_status, post_one_group, show_backlog
from paddle_matrix.cli.console import say, say_json
from paddle_matrix.cli.help import Command
from paddle_matrix.grouping import grouped
from paddle_matrix.progress import Monitor
from paddle_matrix.text import first_few, listed
from paddle_matrix.vocabulary import Group, Outcome

if TYPE_CHECKING:
    from paddle_matrix.results.cell import Cell
    from paddle_matrix.tools.triage.command import Triage


@click.command(cls=ReplyingCommand)
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option("--repo", metavar="OWNER/NAME", help="Take the open issues of this repository.")
@click.option(
    "--label", "labels", multiple=True, metavar="NAME", help="Only its issues with this label."
)
@click.option(
    "--limit",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Only its newest N issues.  [default: 50]",
)
@click.option("--oldest", is_flag=True, help="Its oldest issues, and not the newest.")
@click.option(
    "--script",
    metavar="FILE",
    help="Run FILE in the place of the report's code. That it fails is the bug.",
)
@click.option(
    "--budget",
    type=seconds,
    default="15m",
    metavar="TIME",
    show_default=True,
    help="How long it may take. The reply then has what is known so far.",
)
@click.option(
    "--disk",
    type=amount_of_disk,
    default="10g",
    metavar="SIZE",
    show_default=True,
    help="How much it may download and store. 0 keeps to the images that are built.",
)
@click.option(
    "--save",
    type=FOLDER,
    metavar="DIR",
    help="Save the report's script in DIR, as a regression test.",
)
@click.option("--post", is_flag=True, help="Post the reply on the issue. Needs GITHUB_TOKEN.")
@options("axes", "host", "runs", "lang", "strict", "as_json", without=["column"])
@click.pass_obj
def triage(
    monitor: Monitor,
    /,
    sources: tuple[str, ...],
    repo: str | None,
    labels: tuple[str, ...],
    limit: int | None,
    oldest: bool,
    script: str | None,
    budget: float,
    disk: int,
    save: Path | None,
    post: bool,
    strict: bool,
    as_json: bool,
    **given: Any,
) -> int:
    """Check a bug report or a backlog, and write the replies.

    SOURCE is an issue's URL, a file, or - for standard input. Its code runs as reported and on the
    newest release. Further runs find the releases in which the bug came and went, and what else it
    needs. --paddle limits that search. The reply is printed, and saved as reply.md.

    A folder, several sources or --repo are a backlog. Its reports are sorted by what to do next,
    and each gets a file in replies/.

    \b
    Examples:
      paddle-matrix triage https://github.com/PaddlePaddle/Paddle/issues/24309
      paddle-matrix triage issue.md --paddle '>=2.6' --budget 5m
      paddle-matrix triage issue.md --script reports/drafts/issue.py
      paddle-matrix triage issue.md --save scenarios/slow-gather
      paddle-matrix triage old-issues/ --paddle 2.6.2,3.3.1 --format html
      paddle-matrix triage --repo PaddlePaddle/Paddle --label type/bug-report
    """
    if not repo and (labels or limit or oldest):
        raise click.UsageError("--label, --limit and --oldest choose among the issues of --repo.")
    if not (sources or repo):
        raise click.UsageError("Missing argument 'SOURCE'. Give a report, a folder, or --repo.")
    if repo or len(sources) > 1 or os.path.isdir(sources[0]):
        from paddle_matrix.tools.backlog.command import triage_backlog
        from paddle_matrix.tools.backlog.gathering import Repository

        if script or save or post:
            raise click.UsageError(
                "--script, --save and --post are for one report. To post the replies of a backlog, "
                "use `paddle-matrix post --group` afterwards."
            )
        chosen = Repository(repo, labels, limit or Repository.limit, oldest) if repo else None
        backlog = triage_backlog(
            sources, as_options(given), monitor, repository=chosen, budget=budget, disk=disk
        )
        show_backlog(backlog, given["out"], as_json, monitor)
        return backlog_status(backlog, strict)
    from paddle_matrix.results.cell import exit_status
    from paddle_matrix.tools.triage import command

    found = command.triage(
        sources[0],
        as_options(given),
        monitor,
        budget=budget,
        disk=disk,
        save=save,
        post=post,
        script=script,
    )
    _show_unrun(found.cells, monitor)
    if as_json:
        say_json(_as_json(found, given["out"]))
    else:
        say(found.reply.rstrip("\n"))
    monitor.note(f"Wrote {listed(found.files)}.")
    if found.draft:
        monitor.note(
            f"To say yourself what the bug is, end {found.draft} with a check that fails on it. "
            f"Then repeat this command with `--script {found.draft}`."
        )
    return exit_status(found.cells, strict)


def _show_unrun(cells: Iterable["Cell"], monitor: Monitor) -> None:
    """Say why cells did not run. A reply leaves that out, since it is about this machine."""
    unrun = (cell for cell in cells if cell.outcome is Outcome.NOT_RUN)
    for reason, own in grouped(unrun, lambda cell: cell.reason).items():
        columns = list(dict.fromkeys(cell.column for cell in own))
        monitor.note(f"Not run on {first_few(columns)}: {reason}")


def _as_json(found: "Triage", out: Path) -> dict[str, Any]:
    from paddle_matrix.inputs.bugs.reply import headline
    from paddle_matrix.results.folder import ResultFolder
    from paddle_matrix.session.publishing import make_overview

    fields = found.reproduction.model_dump(mode="json") | found.notes.model_dump(mode="json")
    answer = headline(make_overview(found.results, ResultFolder(out)), found.reproduction.scenario)
    draft = found.draft and str(found.draft)
    return fields | {"headline": answer, "reply": found.reply, "draft": draft}


@click.command(cls=Command)
@click.argument("url", required=False)
@click.argument("reply", type=PATH, required=False)
@click.option(
    "--group",
    type=click.Choice(get_args(Group)),
    metavar="GROUP",
    help=f"The replies of this group of a backlog: {listed(get_args(Group), 'or')}.",
)
@click.option("--yes", is_flag=True, help="Post the group. Without it, it is only shown.")
@click.option(
    "--repo", metavar="OWNER/NAME", help="Whose issues a backlog's files such as 70002.md are."
)
@click.option(
    "--out",
    type=FOLDER,
    default="reports",
    metavar="DIR",
    show_default=True,
    help="The folder in which to look for the reply.",
)
@click.pass_obj
def post(
    monitor: Monitor,
    /,
    url: str | None,
    reply: Path | None,
    group: Group | None,
    yes: bool,
    repo: str | None,
    out: Path,
) -> int:
    """Post a reply on an issue, or edit the one posted before.

    Runs nothing. Without the file REPLY, it takes this issue's reply from --out, with your edits,
    and refuses if it is in doubt which one that is. The token is read from GITHUB_TOKEN.

    \b
    Examples:
      paddle-matrix post https://github.com/PaddlePaddle/Paddle/issues/24309
      paddle-matrix post PaddlePaddle/Paddle#24309 reports/replies/slow-gather.md
      paddle-matrix post --group fixed
    """
    if group and not url:
        return post_one_group(group, out, repo, yes, monitor)
    if group or not url or yes or repo:
        raise click.UsageError("Give either an issue's URL, or --group with any --yes and --repo.")
    from paddle_matrix.tools.triage import post as command

    command.post(url, reply, monitor, out=out)
    return 0


COMMANDS = (triage, post)
