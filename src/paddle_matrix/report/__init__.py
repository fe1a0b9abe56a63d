"""Renders stored results. Start at `overview`, which arranges them for every format.

- Shared by the formats and the terminal: `bugs`, `suites`, `descriptions`, `differences`,
  `folding`, `changes` and `rerun`
- The formats: `markdown`, `html` and `junit`, each with helpers of the same prefix; and `reply`
- `markup` escapes Markdown, and `fallback` keeps one faulty cell from costing the whole report.
"""
