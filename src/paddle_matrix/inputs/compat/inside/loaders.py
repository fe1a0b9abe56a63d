"""Loads one checkpoint or exported model in one way, and records what it holds or computes."""

import hashlib
import json
import os
import sys
import time
from importlib import import_module
from typing import Any, Callable, Dict, Iterator, List, Tuple

LOADED, ANSWER = "paddle-matrix has loaded it", "paddle-matrix got: "

PADDLE_LOAD, JIT_LOAD, EXECUTOR = "paddle.load", "jit.load", "load_inference_model"
PREDICTOR, ONEDNN = "paddle.inference without oneDNN", "paddle.inference with oneDNN"

# Lets NumPy 1 read what NumPy 2 has pickled.
NUMPY_ALIAS = "sys.modules['numpy._core.multiarray'] = numpy.core.multiarray"

_MOST_VALUES, _MOST_OF_ONE = 1 << 20, 1 << 18  # that are kept of all outputs, and of each
_TIMED_SECONDS, _LEAST_CALLS = 0.2, 2

Task = Dict[str, Any]  # as `running.loads` makes it
Call = Callable[[List[Any]], Any]  # a loaded model, which takes its inputs in their order


def main(task: Task) -> Dict[str, Any]:
    """Print the answer, and give the arrays for `OUTPUTS`."""
    import numpy

    if task["aliases_numpy"]:
        exec(NUMPY_ALIAS, {"sys": sys, "numpy": numpy})
    if task["loader"] == PADDLE_LOAD:
        _answer(entries=dict(_entries(_checkpoint(task["name"]), "")))
        return {}
    call, inputs = _LOADERS[task["loader"]](task), list(_inputs(task))
    print(LOADED)
    outputs = list(_flattened(call(inputs)))
    if task["is_timed"]:
        _answer(seconds=_seconds_per_call(call, inputs))
        return {}
    again = _flattened(call(inputs))
    _answer(
        outputs=[
            {"dtype": one.dtype.name, "shape": one.shape, "is_random": _differ(one, other)}
            for one, other in zip(outputs, again)
        ]
    )
    room = min(_MOST_OF_ONE, _MOST_VALUES // max(1, len(outputs)))
    return {str(number): _condensed(array, room) for number, array in enumerate(outputs)}


def _answer(**fields: Any) -> None:
    print(ANSWER + json.dumps(fields))


def _paddle() -> Any:
    return import_module("paddle")


def _is_old() -> bool:
    return not hasattr(_paddle(), "static")


def _is_on_gpu() -> bool:
    return os.environ.get("CUDA_VISIBLE_DEVICES") != ""


def _checkpoint(name: str) -> Any:
    if not _is_old():
        return _paddle().load(name)
    fluid = import_module("paddle.fluid")
    # It reads a .pdopt file only beside a .pdparams, and both in the same way.
    os.symlink(name, ".alone.pdparams")
    with fluid.dygraph.guard(fluid.CPUPlace()):
        return fluid.dygraph.load_dygraph(".alone")[0]


def _entries(value: Any, key: str) -> Iterator[Tuple[str, Dict[str, Any]]]:
    """Describe each tensor and plain value in a checkpoint, under its key."""
    import numpy

    if isinstance(value, dict):
        for name, item in value.items():
            if name != "StructuredToParameterName@@":  # which only some releases take out
                yield from _entries(item, f"{key}.{name}" if key else str(name))
    elif hasattr(value, "numpy") or hasattr(value, "__array__"):
        array = numpy.asarray(value.numpy() if hasattr(value, "numpy") else value)
        if array.dtype.kind not in "biufc":
            yield from _entries(array.tolist(), key)
            return
        flat = numpy.ascontiguousarray(array).reshape(-1)
        checksum = hashlib.sha256(flat.view("uint8").data).hexdigest()[:16]
        text = f"numbers that add up to {flat.sum():.7g}"
        yield key, {"dtype": flat.dtype.name, "shape": array.shape, "hash": checksum, "text": text}
    elif isinstance(value, (list, tuple)) and not all(map(_is_plain, value)):
        yield from _entries(dict(enumerate(value)), key)
    elif hasattr(value, "__dict__") and not callable(value):
        yield from _entries(vars(value), key)
    else:
        text = repr(sorted(map(repr, value)) if isinstance(value, (set, frozenset)) else value)
        text = text.partition(" at 0x")[0]
        yield (
            key,
            {"hash": hashlib.sha256(ascii(text).encode()).hexdigest()[:16], "text": text[:60]},
        )


def _is_plain(value: Any) -> bool:
    return value is None or type(value) in (bool, int, float, str)


def _location(task: Task) -> Tuple[str, Dict[str, Any]]:
    """A model's stem or, for one in a folder of its own, that folder and the names in it."""
    if task["program"] != task["name"] and not _is_old():
        return task["name"], {}
    folder, program = os.path.split(task["program"])
    weights = task["weights"] and os.path.basename(task["weights"])
    return folder or ".", {"model_filename": program, "params_filename": weights}


def _jit_load(task: Task) -> Call:
    paddle, (path, names) = _paddle(), _location(task)
    layer = paddle.jit.load(path, **{key: name for key, name in names.items() if name})
    layer.eval()

    def call(inputs: List[Any]) -> Any:
        with paddle.no_grad():
            return layer(*map(paddle.to_tensor, inputs))

    return call


def _executor(task: Task) -> Call:
    path, names = _location(task)
    if _is_old():
        static = devices = import_module("paddle.fluid")
        load = static.io.load_inference_model
    else:
        devices = _paddle()
        devices.enable_static()
        static, load = devices.static, devices.static.load_inference_model
    executor = static.Executor(devices.CUDAPlace(0) if _is_on_gpu() else devices.CPUPlace())
    program, _, fetched = load(path, executor, **names)
    fed = [each["name"] for each in task["inputs"]]
    return lambda inputs: executor.run(
        program, feed=dict(zip(fed, inputs)), fetch_list=fetched, return_numpy=False
    )


def _predictor(task: Task) -> Call:
    inference = import_module("paddle.inference")
    if task["program"] == task["name"] and not task["weights"]:
        config = inference.Config(os.path.dirname(task["program"]) or ".")
    else:
        config = inference.Config(task["program"], task["weights"] or "")
    config.disable_glog_info()
    if _is_on_gpu():
        config.enable_use_gpu(256, 0)
    elif task["loader"] == ONEDNN:
        config.enable_mkldnn()
    elif hasattr(config, "disable_mkldnn"):  # where it can be turned off, it is on by default
        config.disable_mkldnn()
    predictor = inference.create_predictor(config)
    fetched = predictor.get_output_names()
    fetched = task["outputs"] if set(fetched) == set(task["outputs"]) else fetched

    def call(inputs: List[Any]) -> Any:
        for described, array in zip(task["inputs"], inputs):
            predictor.get_input_handle(described["name"]).copy_from_cpu(array)
        predictor.run()
        return [predictor.get_output_handle(name).copy_to_cpu() for name in fetched]

    return call


_LOADERS = {JIT_LOAD: _jit_load, EXECUTOR: _executor, PREDICTOR: _predictor, ONEDNN: _predictor}


def _inputs(task: Task) -> Iterator[Any]:
    """The user's arrays, and seeded ones for the rest. `RandomState` draws alike in every NumPy."""
    import numpy

    given = numpy.load(task["given"], allow_pickle=False) if task["given"] else {}
    given = {"arr_0": given} if isinstance(given, numpy.ndarray) else given
    for number, each in enumerate(task["inputs"]):
        draws, shape = numpy.random.RandomState(number), each["shape"]
        if each["key"]:
            values = given[each["key"]]
        elif each["dtype"].startswith(("int", "uint", "bool")):  # an index may have no larger value
            most = 255 if each["dtype"] == "uint8" else 1
            values = draws.randint(int(task["is_positive"]), most + 1, shape)
        else:
            is_positive = task["is_positive"]
            values = draws.uniform(0.1, 1, shape) if is_positive else draws.standard_normal(shape)
        yield numpy.array(values, each["dtype"], order="C")


def _flattened(outputs: Any) -> Iterator[Any]:
    import numpy

    if isinstance(outputs, (list, tuple)) or type(outputs).__name__.endswith("TensorArray"):
        for output in outputs:
            yield from _flattened(output)
    else:
        yield numpy.array(outputs.numpy() if hasattr(outputs, "numpy") else outputs)


def _differ(one: Any, other: Any) -> bool:
    import numpy

    return one.shape != other.shape or not numpy.allclose(one, other, equal_nan=True)


def _condensed(array: Any, room: int) -> Any:
    """The array or, of a large one, the least, greatest and mean of each stretch of it."""
    import numpy

    if array.size <= room:
        return array
    flat = array.reshape(-1).real.astype("float64")
    length = -(-3 * flat.size // room)
    starts = numpy.arange(0, flat.size, length)
    ends = [way.reduceat(flat, starts) for way in (numpy.minimum, numpy.maximum)]
    return numpy.stack([*ends, numpy.add.reduceat(flat, starts) / length], axis=1)


def _seconds_per_call(call: Call, inputs: List[Any]) -> float:
    seconds: List[float] = []
    while len(seconds) < _LEAST_CALLS or sum(seconds) < _TIMED_SECONDS:
        began = time.perf_counter()
        call(inputs)
        seconds.append(time.perf_counter() - began)
    return min(seconds)
