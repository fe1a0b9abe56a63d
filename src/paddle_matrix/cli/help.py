"""`--help`, laid out with the examples first and the options in groups."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

import click

# The groups of options, in their order.
Heading = Literal[
    "Options",
    "What to run",
    "Where to run it",
    "What a project needs",
    "How to run it",
    "Output",
    "This machine",
]

_UNWRAPPED = "\b"  # Click's mark on a paragraph that keeps its lines, as only the examples do


class GroupedOption(click.Option):
    """An option that `--help` lists under a heading."""

    def __init__(self, *args: Any, heading: Heading, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.heading = heading


class Command(click.Command):
    """A command whose docstring has a summary, then any details, and a paragraph of examples."""

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        summary, *rest = inspect.cleandoc(self.help or "").split("\n\n")
        examples_first = sorted(rest, key=lambda paragraph: not paragraph.startswith(_UNWRAPPED))
        for paragraph in (summary, *examples_first):
            formatter.write_paragraph()
            formatter.write_text(paragraph)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the command's own options first, and then those that it shares with others."""
        sections: dict[Heading, list[tuple[str, str]]] = {each: [] for each in get_args(Heading)}
        for option in (each for each in self.get_params(ctx) if isinstance(each, click.Option)):
            if record := option.get_help_record(ctx):
                heading = option.heading if isinstance(option, GroupedOption) else "Options"
                sections[heading].append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records, col_max=22)


class CommandGroup(Command, click.Group):
    """The top-level command, which lists its subcommands under `headings`."""

    def __init__(self, *args: Any, headings: Mapping[str, Sequence[str]], **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.headings = headings

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in self.headings.items():
            with formatter.section(heading):
                commands = (self.commands[name] for name in names)
                formatter.write_dl([(f"{c.name:<10}", c.get_short_help_str(66)) for c in commands])
        super().format_options(ctx, formatter)
