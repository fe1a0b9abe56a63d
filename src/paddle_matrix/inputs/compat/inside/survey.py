"""Finds the checkpoints and exported models among some files, and says which are damaged.

It reads their structure itself, so its answer is the same on every release. Nothing is unpickled.
The numbers of the fields are those in Paddle's framework.proto.
"""

import json
import os
import pickletools
import struct
import zipfile
from importlib import import_module
from typing import IO, Any, Dict, Iterator, List, Optional

ANSWER = "paddle-matrix found: "

CHECKPOINTS = (".pdparams", ".pdopt", ".pdema", ".pdstates")
PROGRAMS = (".json", ".pdmodel")
WEIGHTS = ".pdiparams"
# In a folder that Paddle 1.x has exported. With no such file, each weight has its own.
OLD_PROGRAMS, OLD_WEIGHTS = ("__model__", "model"), ("__params__", "__variables__", "params")

_NOT_PADDLES = (".pdf", ".pdb")
_DTYPES = dict(enumerate(["bool", "int16", "int32", "int64", "float16", "float32", "float64"]))
_DTYPES.update({20: "uint8", 21: "int8", 22: "bfloat16", 23: "complex64", 24: "complex128"})
_DENSE_TENSOR = 7
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, struct.error)
_CUT_SHORT = "is cut short or damaged. Copy or download it again"
_OTHER_FILES = {  # by how they start
    b"version https://git-lfs": "is a pointer of Git LFS. Fetch the file with `git lfs pull`",
    b"<": "is a web page, as a failed download leaves. Download it again",
    b"PK\3\4": "is a zip archive, such as PyTorch saves. Unpack or convert it",
    b"\x1f\x8b": "is a compressed archive. Unpack it",
}

Found = Dict[str, Any]  # the fields of a `Model`


class Flaw(Exception):
    """Why a file cannot be loaded, and the remedy."""


class NoOutputs(Flaw):
    pass


def main(names: List[str], named: List[str], inputs: Optional[str]) -> None:
    """Those that are `named` were given one by one, so each has to be a model or a part of one."""
    models = list(_exports(names))
    taken = {name for model in models for name in model["files"]}
    for name in (name for name in names if name not in taken):
        is_expected = name in named or name.endswith(CHECKPOINTS)
        is_likely = has_paddles_ending(name) or _start(name)[:1] == b"\x80"
        if is_expected or (is_likely and not name.endswith(".info")):
            found = _described(name, [name], "checkpoint")
            is_sound = "flaw" not in found and has_paddles_ending(name)
            models += [found] if is_expected or is_sound or found.get("has_arrays") else []
    print(ANSWER + json.dumps({"models": models, "arrays": _arrays_in(inputs) if inputs else []}))


def has_paddles_ending(name: str) -> bool:
    ending = os.path.splitext(name)[1]
    return name.endswith(f"{WEIGHTS}.info") or (ending[:3] == ".pd" and ending not in _NOT_PADDLES)


def _exports(names: List[str]) -> Iterator[Found]:
    present = set(names)
    endings = (os.path.splitext(name) for name in names)
    for stem in sorted({stem for stem, ending in endings if ending in (*PROGRAMS, WEIGHTS)}):
        files = [stem + ending for ending in (*PROGRAMS, WEIGHTS) if stem + ending in present]
        if stem + ".json" in files and not _is_a_program(stem + ".json", files):
            files.remove(stem + ".json")
        model = _described(stem, files, "export") if files else None
        # `paddle.static.save` writes the program that trains, beside its checkpoint.
        if model and not (model.get("has_no_outputs") and stem + ".pdparams" in present):
            yield model
    for name in names:
        folder, base = os.path.split(name)
        if base in OLD_PROGRAMS and (base == "__model__" or _start(name)[:1] == b"\n"):
            beside = (each for each in names if os.path.dirname(each) == folder and each != name)
            files = [name, *(each for each in beside if _start(each)[:4] == bytes(4))]
            yield _described(name, files, "export")


def _is_a_program(name: str, files: List[str]) -> bool:
    """Other JSON is no part of a model, unless nothing else can be the program of its weights."""
    return b'"base_code"' in _start(name) or [os.path.splitext(f)[1] for f in files[1:]] == [
        WEIGHTS
    ]


def _described(name: str, files: List[str], kind: str) -> Found:
    found: Found = {"name": name, "files": files, "kind": kind}
    found["size"] = sum(map(os.path.getsize, files))
    try:
        for file in files:
            _require_no_other_file(file)
        found.update(_export(name, files) if kind == "export" else _checkpoint(name))
    except Flaw as flaw:
        found.update(flaw=str(flaw), has_no_outputs=isinstance(flaw, NoOutputs))
    return found


def _start(name: str) -> bytes:
    with open(name, "rb") as stream:
        return stream.read(512)


def _require_no_other_file(name: str) -> None:
    start = _start(name)
    if not start and not name.endswith(WEIGHTS):  # a model may have no weights
        raise Flaw(f"{name} is empty. Save or copy it again.")
    if start[257:262] == b"ustar":
        raise Flaw(f"{name} is a tar archive. Unpack it.")
    for mark, what in _OTHER_FILES.items():
        if start.startswith(mark):
            raise Flaw(f"{name} {what}.")


def _checkpoint(name: str) -> Found:
    start = _start(name)
    if start[8:12] == b"name":  # as Paddle 1.6 saves
        return {}
    if start[:4] == bytes(4) and _count_tensors(name) == 1:
        return {}
    is_a_pickle = start[:1] == b"\x80" and start[1:2] in (b"\2", b"\3", b"\4", b"\5")
    with open(name, "rb") as stream:
        try:
            steps = pickletools.genops(stream)
            texts = {text for _, text, _ in steps if isinstance(text, str) and len(text) < 60}
        except (*_DAMAGE, MemoryError):
            texts = set()
            if is_a_pickle:
                raise Flaw(f"{name} {_CUT_SHORT}.") from None
    if not (texts or is_a_pickle):
        raise Flaw(
            f"{name} is no checkpoint or model of Paddle's. Give what `paddle.save` or "
            "`paddle.jit.save` has written."
        )
    return {"has_arrays": any(text.startswith("numpy") for text in texts)}


def _export(name: str, files: List[str]) -> Found:
    programs = [each for each in files if each.endswith(PROGRAMS) or each == name]
    weights = [each for each in files if each not in programs]
    if not programs:
        raise Flaw(
            f"{weights[0]} is half of a model: it has the weights, but {name}.pdmodel or "
            f"{name}.json, which has the program, is missing. Put that beside it."
        )
    found, *_ = map(_program, programs)  # each has to be whole
    found["programs"] = programs
    needed = found.pop("weights")
    combined = (w for w in weights if w.endswith(WEIGHTS) or os.path.basename(w) in OLD_WEIGHTS)
    found["weights"] = next(combined, None)
    if needed and not weights:
        raise Flaw(
            f"{programs[0]} is half of a model: it has the program, but {name}{WEIGHTS}, which "
            "has the weights, is missing. Put that beside it."
        )
    count = _count_tensors(found["weights"]) if found["weights"] else None
    if count is not None and count < needed and len(programs) == 1:
        found["doubt"] = (  # and no flaw, since a variable without a value is not saved
            f"{found['weights']} has {count} of the {needed} weights that {programs[0]} names, so "
            "it is cut short or of another model. Copy both again."
        )
    return found


def _count_tensors(name: str) -> Optional[int]:
    """None if it holds something that is not known here, such as a vocabulary."""
    layouts = import_module("_paddle_matrix.binary_formats").tensor_layouts
    count, length = 0, os.path.getsize(name)
    with open(name, "rb") as stream:
        try:
            for _, _, size in layouts(stream):
                count += 1
                if stream.seek(size, 1) > length:
                    raise Flaw(f"{name} {_CUT_SHORT}.")
        except (*_DAMAGE, OSError):
            if stream.tell() >= length or _start(name)[:4] != bytes(4):
                raise Flaw(f"{name} {_CUT_SHORT}.") from None
            return None
    return count


def _program(name: str) -> Found:
    """Its `inputs`, the names of its `outputs`, and how many `weights` it has."""
    try:
        with open(name, "rb") as stream:
            found = _json_program(stream) if name.endswith(".json") else _protobuf_program(stream)
    except _DAMAGE:
        raise Flaw(f"{name} is no program of Paddle's, or {_CUT_SHORT}.") from None
    if not found["outputs"]:
        raise NoOutputs(f"{name} is a program with no outputs. Export it with `paddle.jit.save`.")
    return found


def _json_program(stream: IO[bytes]) -> Found:
    document = json.loads(stream.read().decode())
    operators = document["program"]["regions"][0]["blocks"][0]["ops"]

    def attributes_of(*kinds: str) -> List[Dict[str, Any]]:
        own = (each for each in operators if each["#"].rpartition(".")[2] in kinds)
        return [{each["N"]: each["AT"].get("D") for each in op["A"]} for op in own]

    fetched = sorted(attributes_of("fetch"), key=lambda each: each["col"])
    return {
        "version": document["base_code"]["version"],
        "inputs": [
            {key: each[key] for key in ("name", "dtype", "shape")} for each in attributes_of("data")
        ],
        "outputs": [each["name"] for each in fetched],
        "weights": len({each["A"][3] for each in operators if each["#"] == "p"}),
    }


def _protobuf_program(stream: IO[bytes]) -> Found:
    fields_of = import_module("_paddle_matrix.binary_formats").fields_of
    block = fields_of(fields_of(stream.read())[1][0])
    variables = {each[1][0]: each for each in map(fields_of, block[3])}
    operators = list(map(fields_of, block[4]))

    def ends(kind: bytes, side: int) -> List[bytes]:
        """The variables that are fed or fetched, in their order."""
        own = [each for each in operators if each[3] == [kind]]
        own.sort(key=lambda op: [a[3] for a in map(fields_of, op[4]) if a[1] == [b"col"]])
        return [fields_of(each[side][0])[2][0] for each in own]

    def described(name: bytes) -> Dict[str, Any]:
        tensor = fields_of(fields_of(fields_of(variables[name][2][0])[3][0])[1][0])
        shape = [size if size < 1 << 63 else -1 for size in tensor.get(2, [])]
        return {"name": name.decode(), "dtype": _DTYPES[tensor[1][0]], "shape": shape}

    stored = (each for each in variables.values() if each.get(3) == [1])
    return {
        "inputs": list(map(described, ends(b"feed", 2))),
        "outputs": [name.decode() for name in ends(b"fetch", 1)],
        "weights": sum(fields_of(each[2][0])[1] == [_DENSE_TENSOR] for each in stored),
    }


def _arrays_in(name: str) -> List[Dict[str, Any]]:
    """The arrays of an .npz or .npy file. None of them if it is neither, or has objects."""
    import numpy

    try:
        loaded = numpy.load(name, allow_pickle=False)
        arrays = {"arr_0": loaded} if isinstance(loaded, numpy.ndarray) else dict(loaded)
        return [
            {"name": key, "dtype": array.dtype.name, "shape": list(array.shape)}
            for key, array in arrays.items()
        ]
    except (*_DAMAGE, OSError, EOFError, zipfile.BadZipFile):
        return []
