"""The command line: arguments in, text out. `main` is the entry point.

- Commands and their options: `running`, `suites`, `triage`, `reading` and `upkeep`, with the shared
  `arguments`, `verbose`, `replying`, and `help` for the layout of `--help`
- What a run prints: `summaries`, from `grid`, `findings` and `suite_summaries`, fitted by `layout`
- What other commands print: `diffs`, `explanations` and `plans`
- All printing and progress goes through `console`, which makes a script's text harmless.
"""
