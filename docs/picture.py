"""Writes docs/picture.svg, the README's picture, from a real run. Needs Docker and no GPU."""

import shlex
import sys
import tempfile
from contextlib import chdir
from io import StringIO
from pathlib import Path

from click.testing import CliRunner
from rich.console import Console
from rich.text import Text

from paddle_matrix.cli.main import cli
from paddle_matrix.progress import Monitor

DOCS = Path(__file__).resolve().parent
COMMAND = "paddle-matrix run -k batch-norm --paddle 1.6.1,1.7.2 --fresh"

# Rich's own template fetches a font, which GitHub does not allow an image to do.
_TEMPLATE = """\
<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font: {char_height}px "DejaVu Sans Mono", Menlo, Consolas, monospace }}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g transform="translate({terminal_x}, {terminal_y})" class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def picture() -> str:
    """Run the command on the repository's scenarios, and draw what it prints as a terminal."""
    with chdir(DOCS.parent), tempfile.TemporaryDirectory() as out:
        words = [*shlex.split(COMMAND)[1:], "--out", out]
        ran = CliRunner(env={"NO_COLOR": None}).invoke(
            cli, words, obj=Monitor(), color=True, catch_exceptions=False
        )
    if "Ran " not in ran.stdout:
        sys.exit(f"Nothing ran, so there is no picture:\n{ran.output}")
    console = Console(record=True, width=80, file=StringIO())
    console.print(Text(f"$ {COMMAND}", style="bold"))
    console.print(Text.from_ansi(ran.stdout.rstrip()))
    return console.export_svg(title="", code_format=_TEMPLATE, unique_id="run")


if __name__ == "__main__":
    (DOCS / "picture.svg").write_text(picture(), "utf-8")
