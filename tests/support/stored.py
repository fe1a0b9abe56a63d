"""Compares what a release has stored with what is made of it today."""


def holds(new, old):
    """Whether `new` has every value of `old`, at any depth. Its records may have more fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def without(field, records):
    return [{key: value for key, value in record.items() if key != field} for record in records]
