"""Turns the arrays in a script's `OUTPUTS` into plain bytes, for the .npz beside its log."""

import warnings
from typing import Any, Dict, List, Tuple

MAX_BYTES = 16 << 20
MAX_ARRAYS = 200


def collect_outputs(outputs: object) -> Tuple[List[Dict[str, Any]], bytes]:
    """Describe the arrays that are within the limits, and join their bytes."""
    described: List[Dict[str, Any]] = []
    data = bytearray()
    for key, value in list(outputs.items())[:MAX_ARRAYS] if isinstance(outputs, dict) else ():
        array = _as_array(value)
        if array is not None and len(data) + array.nbytes <= MAX_BYTES:
            shape = list(array.shape)
            described.append({"name": str(key)[:100], "dtype": array.dtype.str, "shape": shape})
            data += array.tobytes()
    return described, bytes(data)


def _as_array(value: Any) -> Any:
    """Convert a tensor, list or number to a NumPy array of numbers, or give None."""
    try:
        import numpy

        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            array = numpy.asarray(value.numpy() if hasattr(value, "numpy") else value)
    except Exception:
        return None
    return array if array.dtype.kind in "biufc" else None
