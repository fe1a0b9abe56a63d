"""Writes notebooks as Jupyter saves them."""

import json


class Markdown(str):
    """The text of a Markdown cell."""


def notebook(*cells, **metadata):
    """A notebook's text. A cell is its code, or a tuple of that and its outputs."""

    def stored(cell):
        text, *outputs = cell if isinstance(cell, tuple) else [cell]
        common = {"metadata": {}, "source": text.splitlines(keepends=True)}
        if isinstance(text, Markdown):
            return {"cell_type": "markdown", **common}
        count = len(outputs) or None
        return {"cell_type": "code", "execution_count": count, "outputs": outputs, **common}

    content = {"cells": list(map(stored, cells)), "metadata": metadata}
    return json.dumps(content | {"nbformat": 4, "nbformat_minor": 4}, ensure_ascii=False, indent=1)


def value(text, **other_forms):
    data = {"text/plain": text, **other_forms}
    return {"output_type": "execute_result", "execution_count": 1, "metadata": {}, "data": data}
