"""Renders stored results. Start at `overview`, which arranges them for every format.

- `script_section` lays out what is said of a script, for each format to draw.
- `descriptions`, `differences` and `changes` have the wording that formats share.
- The formats are `markdown` (with `markup`), `html` (with html_assets/) and `junit`.
- `input_parts` is how an input other than a script adds to them.
- `fallback` keeps one faulty cell from costing the whole report.
"""
