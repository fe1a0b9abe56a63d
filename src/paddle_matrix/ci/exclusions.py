"""Writes the `exclude` of matrix.yaml that leaves out some environments, and keeps others."""

import io
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations

from pydantic import ValidationError
from ruamel.yaml import YAML

from paddle_matrix.axes import Axis, Column
from paddle_matrix.config.axes import ColumnFilter


def rule_for(values: Mapping[Axis, str]) -> ColumnFilter | None:
    """The rule that names these values. None if no rule can, as for a package's `latest`."""
    try:
        return ColumnFilter.model_validate(ColumnFilter.keys_for(values))
    except ValidationError:
        return None


def rules_for(unwanted: Sequence[Column], kept: Collection[Column]) -> list[ColumnFilter]:
    """A few short rules that together cover the `unwanted` columns, and none of the `kept`."""
    rules: list[ColumnFilter] = []
    for column in unwanted:
        if not any(rule.covers(column) for rule in rules):
            harmless = [rule for rule in _rules_covering(column) if not any(map(rule.covers, kept))]
            rules += sorted(harmless, key=lambda rule: -sum(map(rule.covers, unwanted)))[:1]
    return rules


def exclude_line(rules: Sequence[ColumnFilter]) -> str:
    """The line for matrix.yaml, such as `exclude: [{paddle: 1.6.1, device: gpu}]`."""
    return f"exclude: [{', '.join(map(_as_yaml, rules))}]"


def _rules_covering(column: Column) -> Iterator[ColumnFilter]:
    """Rules of one, two and then all of a column's values."""
    values = [(axis, column.value(axis)) for axis in column.chosen_axes]
    for size in dict.fromkeys([1, 2, len(values)]):
        rules = (rule_for(dict(pairs)) for pairs in combinations(values, size))
        yield from (rule for rule in rules if rule and rule.covers(column))


def _as_yaml(rule: ColumnFilter) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = True, sys.maxsize
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(rule.model_dump(mode="json", exclude_none=True), text)
    return text.getvalue().strip()
