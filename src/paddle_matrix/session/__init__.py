"""One command at work. Start at `session`.

- `request` reads what the command was given, through the kinds of input that `inputs` lists.
- `bisection` is the loop that `bisect` and `triage` share.
- `storing` puts a command's cells into the output folder, less the `stored_scripts` that are gone.
- `publishing` merges and concludes results from anywhere, and writes the reports.
"""
