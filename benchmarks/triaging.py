"""How long `triage` takes for one report and for a backlog, once the images are built."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Figure, product

REPORTS = Path(__file__).parents[1] / "tests/bug-reports"
SECONDS = 90
CASES = {"onednn-from-windows": "Regressed in 3.3.0", "numpy-too-new": "Needs NumPy below 2.4"}

BACKLOG_SECONDS = 240
OLD, NEW = "2.6.2", "3.3.1"
# The groups that do not follow from the label of the newer release.
GROUPS = {
    "file-not-attached": "needs-information",
    "only-an-older-release": "not-reproduced",
    "python312-no-setuptools": "still-broken",
    # Their output changes, and they do not say what is right. So they cannot be closed unread.
    "value-in-code-comment": "not-checked",
    "value-repl-session": "not-checked",
}
# Reports without usable code, and their groups.
UNUSABLE = {
    "empty": (b"", "needs-information"),
    "blank": (b"\r\n \r\n", "needs-information"),
    "question": (b"# Is there a wheel for the Jetson?\n\nI cannot find one.", "needs-information"),
    "chinese": ("训练到第三轮就报错，请帮忙看看".encode("gbk"), "needs-information"),
    "log-only": (b"```\nValueError: (InvalidArgument) Rank must be 4.\n```", "needs-information"),
    "cut-off": (b"```python\nimport paddle\ny = paddle.add(x,\n```", "needs-information"),
    "picture": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 8, "not-checked"),
    "too-large": (b"epoch 1 loss 0.5\n" * 70_000, "not-checked"),
}
FILED_TWICE = ("value-never-fixed", "value-repl-session", "onednn-from-windows", "value-in-prose")
FILED_TWICE += ("crash-becomes-clean-error", "error-only-in-screenshot")


def triages(folder: Path) -> Iterator[Figure]:
    for name, answer in CASES.items():
        report, out = REPORTS / f"{name}.md", folder / name
        product("triage", report, "--out", folder / "building")
        usage = product("triage", report, "--out", out, "--fresh")
        cells = json.loads((out / "results.json").read_text("utf-8"))["cells"]
        line = (out / "reply.md").read_text("utf-8").split("**")[1]
        yield Figure(
            f"`triage` {name}.md, with no cached result",
            f'"{line}" {len(cells)} environments, {usage.seconds:.0f} s',
            f"{SECONDS} s",
            answer in line and usage.seconds <= SECONDS,
        )


def backlog(folder: Path) -> Iterator[Figure]:
    wanted = write_backlog(folder / "backlog")
    command = ("triage", folder / "backlog", "--paddle", f"{OLD},{NEW}", "--out")
    product(*command, folder / "building-backlog")
    usage = product(*command, folder / "answers", "--fresh")
    again = product(*command, folder / "answers")
    issues = json.loads((folder / "answers/results.json").read_text("utf-8"))["backlog"]
    others = [issue["name"] for issue in issues if issue["group"] != wanted[issue["name"]]]
    yield Figure(
        f"`triage` of {len(wanted)} reports on {OLD} and {NEW}, with no cached result",
        f"{usage.seconds:.0f} s and {usage.megabytes:.0f} MB, {again.seconds:.0f} s again; "
        f"in another group than labelled: {', '.join(others) or 'none'}",
        f"{BACKLOG_SECONDS} s",
        not others and usage.seconds <= BACKLOG_SECONDS,
    )


def write_backlog(folder: Path) -> dict[str, str]:
    """Write the reports, and give the group of each."""
    folder.mkdir()
    groups = {}
    for name, labels in json.loads((REPORTS / "expected.json").read_text("utf-8")).items():
        [path] = REPORTS.glob(f"{name}.*")
        shutil.copy(path, folder)
        by_label = {True: "still-broken", False: "fixed", None: "not-checked"}
        groups[name] = GROUPS.get(name) or by_label[labels["bug"].get(NEW)]
        if name in FILED_TWICE:
            shutil.copy(path, folder / f"{name}-again.md")
            groups[f"{name}-again"] = groups[name]
    for name, (content, group) in UNUSABLE.items():
        (folder / f"{name}.md").write_bytes(content)
        groups[name] = group
    return groups
