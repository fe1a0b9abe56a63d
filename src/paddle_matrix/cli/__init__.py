"""The command line: arguments in, text out. Start at `main`.

- A tool's command and its printing are in the module of its name. The other commands are in
  `running`, `reading` and `upkeep`. All share `arguments` and `help`.
- What a run prints is in `summaries`, with `grid` and `findings`. These are imported late.
- All printing and progress goes through `console`, which makes a script's text harmless.
"""
