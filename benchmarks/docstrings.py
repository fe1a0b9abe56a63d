"""The examples in Paddle's own docstrings that print, read from a release's image as scripts."""

import json
from pathlib import Path

from paddle_matrix import api

# Runs inside the image. doctest's parser is the one that Paddle's own CI uses on these examples.
_COLLECT = """
import doctest, inspect, json, paddle

found = {}
for module in (paddle, paddle.nn, paddle.nn.functional, paddle.linalg, paddle.fft):
    for name in sorted(module.__all__):
        text = inspect.getdoc(getattr(module, name, None)) or ""
        try:
            code = "".join(example.source for example in doctest.DocTestParser().get_examples(text))
        except ValueError:
            continue
        if "print(" in code and "+REQUIRES" not in text and code not in found.values():
            found[module.__name__ + "." + name] = code
print(json.dumps(found))
"""


def write_examples(folder: Path, release: str = "2.6.2") -> list[Path]:
    """Write a script into `folder` for each example of the main namespaces that calls `print`."""
    folder.mkdir(parents=True)
    collector, out = folder.with_name("collect.py"), folder.with_name("collected")
    collector.write_text(_COLLECT)
    (cell,) = api.run([collector], api.Options(paddle=release, device="cpu", out=out)).cells
    examples = json.loads((out / str(cell.log)).read_text().splitlines()[-1])
    for name, code in examples.items():
        (folder / f"{name}.py").write_text(code)
    return sorted(folder.iterdir())
