"""As much of Paddle 2.x as the guest looks at, in NumPy. `own_python` installs it as `paddle`.

Its bugs: on 2.6.2 `relu` keeps negative numbers, and `wait` never returns for an empty tensor.
"""

import random
import sys
import time
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy

__version__ = Path(__file__).with_name("release").read_text()
_HAS_BUGS = __version__ == "2.6.2"
_generator = random.Random()
_state = SimpleNamespace(device="cpu", is_dynamic=True, gpu_bytes=0)


def _module(name, **members):
    module = sys.modules[f"paddle.{name}"] = ModuleType(f"paddle.{name}")
    vars(module).update(members)
    return module


class CPUPlace:
    def __str__(self):
        return "cpu"


class CUDAPlace:
    def __init__(self, device_id):
        self.device_id = device_id

    def __str__(self):
        return f"gpu:{self.device_id}"


class CUDAPinnedPlace:
    pass


class Executor:
    def __init__(self, place=None):
        self.place = place


class ParallelExecutor:
    def __init__(self, use_cuda):
        self.use_cuda = use_cuda


class AnalysisConfig:
    card = None

    def enable_use_gpu(self, memory, device_id=0):
        self.card = device_id

    def use_gpu(self):
        return self.card is not None


def create_predictor(config):
    return config


def cpu_places():
    return [CPUPlace()]


def cuda_places(device_ids=(0,)):
    return [CUDAPlace(number) for number in device_ids]


def set_device(device):
    place = CPUPlace() if device == "cpu" else CUDAPlace(int(device.partition(":")[2] or 0))
    _state.device = str(place)
    return place


def get_device():
    return _state.device


def in_dynamic_mode():
    return _state.is_dynamic


def enable_static():
    _state.is_dynamic = False


def seed(number):
    _generator.seed(number)


class Tensor:
    stop_gradient = True

    def __init__(self, array):
        self._array, self.shape, self.dtype = array, list(array.shape), array.dtype
        _state.gpu_bytes += array.nbytes if _state.device != "cpu" else 0

    def __mul__(self, number):
        return Tensor(self._array * number)

    def numpy(self):
        return self._array

    def astype(self, dtype):
        return Tensor(self._array.astype(dtype))

    def cpu(self):
        return Tensor(self._array)

    def cuda(self):
        return Tensor(self._array)

    def to(self, device):
        return Tensor(self._array)


def to_tensor(data, dtype=None):
    return Tensor(numpy.array(data, dtype))


def ones(shape, dtype="float32"):
    return Tensor(numpy.ones(shape, dtype))


def rand():
    return to_tensor(_generator.random())


def concat(tensors, axis=0):
    return Tensor(numpy.concatenate([each.numpy() for each in tensors], axis))


def unsqueeze(tensor, axes):
    return Tensor(numpy.expand_dims(tensor.numpy(), axes))


def relu(tensor):
    return Tensor(tensor.numpy() if _HAS_BUGS else tensor.numpy().clip(0))


def matmul(left, right):
    if left.dtype != right.dtype:
        raise TypeError(f"matmul got {left.dtype} and {right.dtype}")
    if left.shape[-1] != right.shape[0]:
        raise ValueError(f"matmul got {left.shape} and {right.shape}")
    return Tensor(left.numpy() @ right.numpy())


def wait(tensor):
    while _HAS_BUGS and 0 in tensor.shape:
        time.sleep(1)


core = _module(
    "base.core",
    **{each.__name__: each for each in (CPUPlace, CUDAPlace, CUDAPinnedPlace, AnalysisConfig)},
    is_compiled_with_cuda=lambda: True,
    default_cpu_generator=lambda: SimpleNamespace(random=_generator.random, manual_seed=seed),
)
if __version__ >= "2.4":
    core.device_memory_stat_peak_value = lambda kind, card: _state.gpu_bytes
base, framework = _module("base", core=core), _module("framework", core=core)
if __version__ < "2.6":
    fluid = _module("fluid", core=core)
