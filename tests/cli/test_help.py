"""`--help` leads with examples that work, and needs no glossary."""

import re
import shlex

import click
import pytest
from click.testing import CliRunner

from paddle_matrix import api
from paddle_matrix.cli.main import cli

# A flag may be named for one of these; a sentence should not need them.
OUR_TERMS = re.compile(r"(?<!-)\b(cells?|columns?|axis|axes|adaptations?|boundary)\b", re.I)


def help_of(*command):
    return CliRunner().invoke(cli, [*command, "--help"], prog_name="paddle-matrix").output


@pytest.mark.parametrize("command", [(), *((name,) for name in cli.commands)], ids=str)
def test_help_is_plain_and_leads_with_examples(command):
    text = help_of(*command)
    _usage, _summary, examples, *_ = text.split("\n\n")
    assert examples.startswith("Example")
    assert max(map(len, text.splitlines())) <= 80
    assert OUR_TERMS.findall(text) == []
    for line in re.findall(r"^  paddle-matrix ([^|&>\n]+)$", examples, re.MULTILINE):
        name, *words = shlex.split(line, comments=True)
        assert cli.commands[name].make_context(name, words).args == []


def test_every_command_is_listed_under_one_heading():
    assert sorted(name for names in cli.headings.values() for name in names) == sorted(cli.commands)


def test_options_are_grouped():
    where = help_of("run").partition("Where to run it:\n")[2].partition("\n\n")[0]
    assert ("--paddle" in where, "--python" in where, "--out" in where) == (True, True, False)


@pytest.mark.parametrize("name", ["run", "test", "bisect", "diff", "reduce", "triage", "report"])
def test_every_command_that_writes_a_report_takes_formats(name):
    def parsed(*words):
        return cli.commands[name].make_context(name, ["x", *words]).params["formats"]

    assert parsed("--format", "HTML,junit", "--format", "md") == ("html", "junit", "md")
    with pytest.raises(click.BadParameter, match="'pdf' is not one of"):
        parsed("--format", "pdf")


def test_a_run_writes_the_formats_asked_for_beside_its_markdown(product, stand_in):
    script = product.write("bug.py", "")
    run = api.run([script], api.Options(paddle="3.3.1", device="cpu", formats=["html", "junit"]))
    assert sorted(file.name for file in run.files) == ["junit.xml", "report.html", "report.md"]
    assert all(file.stat().st_size for file in run.files)
