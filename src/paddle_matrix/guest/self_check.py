"""A script that prints which versions are loaded, and whether a known computation is right.

The host runs it before any other. The computation is a convolution and a matrix product, which on a
GPU go through cuDNN and cuBLAS, and then a kernel of Paddle's own. It avoids batch norm, which
cuDNN 7.3 refuses: that is a finding, and must not count as a broken environment.

Its argument is `cpu`, `gpu` or `WITHOUT_CARD`.
"""

import ctypes
import glob
import json
import os
import platform
import sys
from typing import Any, Dict, List, Optional

MARKER = "paddle-matrix self-check: "
IMPORTED = "Paddle has been imported."
NO_DRIVER_LINK = "The driver's library cannot be opened as libcuda.so."
WITHOUT_CARD = "libraries"  # in a GPU environment, load CUDA and cuDNN but compute on the CPU
_CUDNN_PARTS = {
    "8": ["ops_infer", "ops_train", "cnn_infer", "cnn_train", "adv_infer", "adv_train"],
    "9": [
        "graph",
        "ops",
        "cnn",
        "adv",
        "heuristic",
        "engines_precompiled",
        "engines_runtime_compiled",
    ],
}


def compute(paddle: Any, on_gpu: bool, image: Any, weights: Any) -> Any:
    """Compute relu(conv2d(image) @ weights), with the API that this release has."""
    if hasattr(paddle, "to_tensor"):
        paddle.set_device("gpu" if on_gpu else "cpu")
        kernel = paddle.ones([1, 1, 2, 2])
        rows = paddle.nn.functional.conv2d(paddle.to_tensor(image), kernel).reshape([3, 3])
        return paddle.nn.functional.relu(paddle.matmul(rows, paddle.to_tensor(weights))).numpy()

    from paddle import fluid

    layers = fluid.layers
    x = layers.data("x", image.shape, append_batch_size=False)
    w = layers.data("w", weights.shape, append_batch_size=False)
    ones = fluid.ParamAttr(initializer=fluid.initializer.Constant(1.0))
    rows = layers.reshape(layers.conv2d(x, 1, 2, param_attr=ones, bias_attr=False), [3, 3])
    result = layers.relu(layers.matmul(rows, w))
    executor = fluid.Executor(fluid.CUDAPlace(0) if on_gpu else fluid.CPUPlace())
    executor.run(fluid.default_startup_program())
    return executor.run(feed={"x": image, "w": weights}, fetch_list=[result])[0]


def draw(paddle: Any, on_gpu: bool) -> str:
    """Give the first uniform and normal numbers that Paddle draws here after the seed 1."""
    if hasattr(paddle, "to_tensor"):
        # In a GPU wheel, `seed` may look for a card.
        (paddle.seed if on_gpu else paddle.framework.core.default_cpu_generator().manual_seed)(1)
        drawn = [paddle.rand([2]).numpy(), paddle.randn([2]).numpy()]
    else:
        fluid = paddle.fluid
        with fluid.program_guard(fluid.Program()):
            uniform = fluid.layers.uniform_random([2], min=0.0, max=1.0, seed=1)
            executor = fluid.Executor(fluid.CUDAPlace(0) if on_gpu else fluid.CPUPlace())
            drawn = executor.run(fetch_list=[uniform, fluid.layers.gaussian_random([2], seed=1)])
    return " ".join(f"{number:.3f}" for array in drawn for number in array)


def loaded_cudnn() -> Optional[str]:
    """Give the path of the cuDNN that Paddle has loaded, if any, without loading one."""
    with open("/proc/self/maps", "rb") as maps:
        paths = {line.split(None, 5)[5].strip() for line in maps if b"/libcudnn.so" in line}
    return os.fsdecode(paths.pop()) if len(paths) == 1 else None


def describe_cudnn(path: str) -> Dict[str, Any]:
    """Load each part of the cuDNN at `path`, and give its version or else what is wrong.

    cuDNN loads a part only when a script needs it, and then aborts if it cannot.
    """
    folder, name = os.path.split(path)
    major = name.partition(".so.")[2].partition(".")[0]
    for part in _CUDNN_PARTS.get(major, ()):
        try:
            ctypes.CDLL(os.path.join(folder, f"libcudnn_{part}.so.{major}"))
        except OSError as error:
            return {"cudnn_fault": str(error)}
    version = cudnn_version(ctypes.CDLL(path).cudnnGetVersion())
    return {"cudnn": version, "cudnn_source": source_of_cudnn(folder)}


def source_of_cudnn(folder: str) -> Optional[str]:
    """Give the name of the download that the cuDNN in this folder was taken from."""
    try:
        with open(os.path.join(folder, "cudnn-source.txt")) as note:
            return note.read()
    except FileNotFoundError:  # it is not the one that paddle-matrix put there
        return None


def cudnn_version(number: int) -> str:
    """8600 is 8.6.0. From version 9 on the minor has two digits, so that 90100 is 9.1.0."""
    major, rest = divmod(number, 10000 if number >= 10000 else 1000)
    return f"{major}.{rest // 100}.{rest % 100}"


def built_for_cuda(paddle: Any) -> Optional[str]:
    """Give the CUDA that the wheel says it is built for, as it does from 2.2 on."""
    version = str(getattr(getattr(paddle, "version", None), "cuda_version", ""))
    return version if version[:1].isdigit() else None


def requirements_of(paddle: Any) -> List[str]:
    """What the wheel asks of other packages."""
    found = []
    for path in glob.glob(os.path.dirname(paddle.__file__) + "paddle*.dist-info/METADATA"):
        with open(path, encoding="utf-8", errors="replace") as metadata:
            found += [line[14:].strip() for line in metadata if line.startswith("Requires-Dist:")]
    return found


def check(on_gpu: bool) -> Dict[str, Any]:
    """Run the computation, compare it with NumPy's result, and list what was loaded."""
    import numpy
    import paddle

    if not hasattr(paddle, "to_tensor"):
        import paddle.fluid  # which is where 1.x loads its core
    print(IMPORTED, flush=True)
    if on_gpu and hasattr(paddle, "to_tensor"):
        try:
            ctypes.CDLL("libcuda.so")
        except OSError:  # 2.4 then dies of SIGSEGV without a word
            print(NO_DRIVER_LINK, flush=True)
    image = numpy.arange(16, dtype="float32").reshape(1, 1, 4, 4)
    weights = numpy.array([[1, -2], [0.5, 0], [-1, 1.5]], dtype="float32")
    plane = image[0, 0]
    sums = plane[:-1, :-1] + plane[:-1, 1:] + plane[1:, :-1] + plane[1:, 1:]
    result = compute(paddle, on_gpu, image, weights)
    cudnn = loaded_cudnn()
    cores = ("libpaddle", "core_avx", "core_noavx")
    loaded = {name.rpartition(".")[2] for name in sys.modules if name.startswith("paddle.")}
    return {
        "paddle": paddle.__version__,
        "python": platform.python_version(),
        "numpy": numpy.__version__,
        "commit": getattr(getattr(paddle, "version", None), "commit", None),
        "draws": draw(paddle, on_gpu),
        "requires": requirements_of(paddle),
        "core": next((core for core in cores if core in loaded), None),
        "cuda": built_for_cuda(paddle) if on_gpu else None,
        **(describe_cudnn(cudnn) if cudnn else {}),
        "computed": bool(numpy.allclose(result, numpy.maximum(sums @ weights, 0), atol=1e-3)),
    }


def load_cuda() -> str:
    """Load CUDA and cuDNN by the names that Paddle opens, and give CUDA's version.

    That comes from NVRTC, which answers without a driver.
    """
    for name in ("cudart", "cublas", "curand", "cudnn"):
        ctypes.CDLL(f"lib{name}.so")
    major, minor = ctypes.c_int(), ctypes.c_int()
    ctypes.CDLL("libnvrtc.so").nvrtcVersion(ctypes.byref(major), ctypes.byref(minor))
    return f"{major.value}.{minor.value}"


def check_without_card() -> Dict[str, Any]:
    """Check as much of a GPU environment as needs no GPU."""
    libraries = {"cuda": load_cuda()}
    try:
        return {**check(on_gpu=False), **libraries, "draws": None}
    except ImportError as error:
        if "libcuda.so" not in str(error):
            raise
    cudnn = loaded_cudnn()
    problem = "it cannot be imported without NVIDIA's driver"
    unchecked = {"computed": False, "needs_driver": True, "problem": problem}
    return {**libraries, **(describe_cudnn(cudnn) if cudnn else {}), **unchecked}


if __name__ == "__main__":
    seen = check_without_card() if sys.argv[1] == WITHOUT_CARD else check(sys.argv[1] == "gpu")
    print(f"\n{MARKER}{json.dumps(seen)}", flush=True)
    os._exit(0)  # shutting Python down takes longer than the check
