"""The examples in the READMEs and the manual, and a way to run them."""

import os
import re
import shlex
import subprocess
from dataclasses import dataclass

from markdown_it import MarkdownIt

from tests.support.product import ROOT

README, CHINESE_README = ROOT / "README.md", ROOT / "README.zh-CN.md"
EXAMPLES = ROOT / "docs/examples"
MANUAL = sorted(page for page in (ROOT / "docs").rglob("*.md") if EXAMPLES not in page.parents)
PAGES = [README, CHINESE_README, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md", *MANUAL]


def fences(page):
    """The language and the text of each block of code."""
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    return [(token.info, token.content) for token in tokens if token.type == "fence"]


def blocks(language, pages=PAGES):
    return [text for page in pages for info, text in fences(page) if info == language]


def commands_in(script):
    lines = (line for line in script.splitlines() if line.startswith("paddle-matrix "))
    return [shlex.split(line, comments=True)[1:] for line in lines]


@dataclass
class Example:
    """A block of shell that calls paddle-matrix, and what the page shows of its output."""

    script: str
    shown: str = ""

    def run(self, folder, programs):
        """Run it with `programs` first on the PATH, and give what it printed."""
        process = subprocess.run(
            ["bash", "-ec", self.script],
            cwd=folder,
            env=os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        assert process.returncode == 0, self.script + process.stdout + process.stderr
        return process.stdout

    def check(self, folder, programs):
        printed = self.run(folder, programs)
        assert [line for line in self.shown.splitlines() if line not in printed] == [], printed


def examples_of(page):
    found = []
    for language, text in fences(page):
        if language == "sh" and commands_in(text):
            found.append(Example(text))
        elif language == "text" and found:
            found[-1].shown += text
    return found


def anchors_of(page):
    """The anchors that GitHub gives to the page's headings."""
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    headings = (tokens[n + 1].content for n, t in enumerate(tokens) if t.type == "heading_open")
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}
