"""Files, from the guest's readers to the comparison. The readers need no more than NumPy."""

import datetime
import gzip
import io
import json
import pickle
import sqlite3
import struct
import tarfile
from argparse import Namespace
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.execution.runner import printout_in
from paddle_matrix.guest import printout as collecting
from paddle_matrix.guest import values
from paddle_matrix.guest.file_formats import read_file
from paddle_matrix.output.channels import lone_files
from paddle_matrix.results.arrays import members_of
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.results.model import SelfCheck
from paddle_matrix.secrets.masking import Mask
from tests.support.outputs import compared, verdict


@pytest.fixture
def wrote(tmp_path):
    """A run that has written these files: each is bytes, or a function that writes to a stream."""

    def wrote(files):
        collected = collecting.Printout()
        entries = values.Entries(lambda _, data, **entry: collected.add_entry(entry, data))
        for name, content in files.items():
            with (tmp_path / "file").open("wb") as stream:
                content(stream) if callable(content) else stream.write(content)
            with (tmp_path / "file").open("rb") as stream:
                read_file(stream, name, entries)
        return printout_in(SimpleNamespace(**collected.parts(7)), None)

    return wrote


def checkpoint(x):
    weights = {"fc.weight": ("linear_0.w_0", np.float32([[1, x]])), "step": 3}
    return pickle.dumps(weights | {"StructuredToParameterName@@": {"fc.weight": f"name_{x}"}}, 2)


def tensor_file(*arrays):
    def one(array):
        description = b"\x08\x05" + b"".join(b"\x10" + bytes([n]) for n in array.shape)
        return struct.pack("<IQII", 0, 0, 0, len(description)) + description + array.tobytes()

    return b"".join(one(np.float32(array)) for array in arrays)


def tar_of(name, data):
    def write(stream):
        with tarfile.open(fileobj=stream, mode="w:gz") as archive:
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))

    return write


def database(x):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE metrics AS SELECT 1 AS step, ? AS loss", [x])
        return connection.serialize()


def safetensors(x):
    table = b'{"w": {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}}'
    return struct.pack("<Q", len(table)) + table + np.float32(x).tobytes()


FORMATS = {
    "utf16.txt": lambda x: f"loss {x}".encode("utf-16"),
    "predictions.jsonl.gz": lambda x: gzip.compress(f'{{"p": {x}}}\n{{}}'.encode()),
    "model.tar.gz": lambda x: tar_of("m/w.pdparams", checkpoint(x)),
    "metrics.db": database,
    "model.safetensors": safetensors,
    "~/.cache/mine/best.pdparams": checkpoint,
    "log.txt": lambda x: f"loss {x}\r\n".encode(),
    "gbk.txt": lambda x: f"损失 {x}".encode("gbk"),
    "bare.csv": lambda x: f"1,{x}\n2,3\n".encode(),
    "table.csv": lambda x: f"\ufeffstep,loss\n1,{x}\n".encode(),
    "nested.json": lambda x: json.dumps({"runs": [{"loss": 1.5}, {"loss": x}]}).encode(),
    "broken.json": lambda x: f'{{"loss": {x}'.encode(),
    "a.npy": lambda x: lambda stream: np.save(stream, np.array([[1, x]])),
    "dict.npy": lambda x: lambda stream: np.save(stream, {"loss": np.array([x])}),
    "a.npz": lambda x: lambda stream: np.savez_compressed(stream, w=np.array([x]), n=["a"]),
    "final.pdparams": checkpoint,
    "object.pkl": lambda x: pickle.dumps(Namespace(loss=x, day=datetime.date(2020, 1, 1))),
    "two.pkl": lambda x: pickle.dumps(1) + pickle.dumps([x]),
    "model.pdiparams": lambda x: tensor_file([[1, 2]], [3, x]),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_is_read_as_values(wrote, name):
    first, close, other = (wrote({name: FORMATS[name](x)}) for x in (0.4076, 0.4076001, 0.2038))
    assert verdict([first], [close]) == "same"
    (change,) = compared([first], [other]).changes
    assert change.origin.path.startswith(name.removesuffix(".gz"))
    assert "from 0.4076 to 0.2038" in change.description


def test_a_pickle_runs_no_code(wrote, tmp_path):
    class Command:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    assert wrote({"a.pkl": pickle.dumps(Command())})[0].origins[0].stream == "file"
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"a.json": b'{"a": 1, "b": 2}'}, {"a.json": b'{"b": 2,\n "a": 1}'}, "same"),
        ({"a.json": b"[[1, 2], [3]]"}, {"a.json": b"[[1], [2, 3]]"}, "changed"),
        ({"a.json": b'{"a": 1}'}, {"a.json": b'{"a": 1, "b": 2}'}, "changed"),
        ({"m.pdiparams": tensor_file([1], [2])}, {"m.pdiparams": tensor_file([2], [1])}, "same"),
        ({}, {"errors.txt": b""}, "changed"),
        ({"loss_0.41.txt": b"1"}, {"loss_0.20.txt": b"1"}, "changed"),
        ({"m.pdmodel": b"\n\0"}, {"m.json": b'{"base_code":{"magic":"pir"}}'}, "same"),
        ({"p.png": b"Software\0Matplotlib 3.9"}, {"p.png": b"Software\0Matplotlib 3.10"}, "same"),
        ({"mask.png": b"\x89PNG\0a"}, {"mask.png": b"\x89PNG\0b"}, "not compared"),
        ({"a.json": b'{"loss": [0.5]}'}, {"a.json": b'{"loss": 0.5}'}, "same"),
        ({"r.txt": b"astor==0.8\n" * 12}, {"r.txt": b"six==1.17.0\n" * 15}, "same"),
        ({"a.json": b"[[0.5], [0.4]]"}, {"a.json": b"[0.5, 0.4]"}, "same"),
        ({"r.txt": b"loss==0.8\n"}, {"r.txt": b"loss==0.4\n"}, "changed"),
        ({}, {"/tmp/generated.py": b"x = 1"}, "same"),
    ],
)
def test_which_files_count(wrote, before, after, expected):
    assert verdict([wrote(before)], [wrote(after)]) == expected


def test_a_file_of_an_unknown_format_is_not_compared_unless_its_bytes_are_noise(wrote):
    one, other, third = (
        wrote({"w.bin": np.arange(n, n + 9, dtype="f4").tobytes()}) for n in range(3)
    )
    assert verdict([one], [one]) == verdict([one, third], [other]) == "same"
    assert verdict([one], [other]) == "not compared"


@pytest.mark.parametrize(("loss", "expected"), [(0.408, "same"), (0.204, "changed")])
def test_a_key_may_be_a_date(wrote, loss, expected):
    def runs(now, loss):
        return [
            wrote({"r.json": json.dumps({t: loss}).encode()}) for t in (now, "2031-09-23 04:47")
        ]

    before, after = runs("2027-01-02 17:34", 0.408), runs("2027-01-02 17:35", loss)
    assert verdict(before, after, clock=True) == expected


def test_an_array_that_spells_a_hidden_value_is_not_stored(wrote):
    secret = "zq7Fake9Kx2Lm4"
    printout, arrays = wrote(
        {"a.npz": lambda s: np.savez(s, np.frombuffer(secret.encode(), "u1"), [1])}
    )
    attempt = Attempt(Evidence(), b"", None, SelfCheck(computed=True), printout, arrays)
    kept = attempt.masked(Mask({secret: "hidden"})).printed_arrays
    assert (secret.encode() in kept, len(list(members_of(kept)))) == (False, 1)


def test_files_that_do_not_count_are_listed(wrote):
    before, after = wrote({"m.pdmodel": b"\n\0", "a.txt": b"1"}), wrote({"/tmp/b.py": b"x"})
    assert lone_files(before[0], after[0]) == (["m.pdmodel"], ["/tmp/b.py"])


@pytest.mark.parametrize(("loss", "expected"), [(0.408, "same"), (0.204, "changed")])
def test_a_file_is_found_again_under_another_name(wrote, loss, expected):
    def run(stamp, random, loss):
        return wrote(
            {f"runs/{stamp}/log.txt": b"1", f"/tmp/tmp{random}/w.npy": FORMATS["a.npy"](loss)}
        )

    before = [run("20270102-173442", "ab_3", 0.408), run("20310923-044731", "qwer", 0.408)]
    after = [run("20270102-173450", "zz9x", loss), run("20310923-044731", "k2l_", loss)]
    assert verdict(before, after, clock=True) == expected


@pytest.mark.parametrize(
    ("changed", "expected"), [([], "same"), ([1], "not compared"), ([0], "changed")]
)
def test_an_array_beyond_the_limit_is_never_passed_over(wrote, monkeypatch, changed, expected):
    monkeypatch.setattr(values, "MAX_ARRAY_BYTES", 100)
    other = np.ones(5000)
    other[changed] = 2.125
    runs = (wrote({"w.npy": lambda s, a=array: np.save(s, a)}) for array in (np.ones(5000), other))
    assert verdict(*([run] for run in runs)) == expected


@pytest.mark.parametrize(
    ("changed", "expected"), [(-1, "same"), (9000, "not compared"), (5, "changed")]
)
def test_nor_is_text_beyond_it(wrote, monkeypatch, changed, expected):
    monkeypatch.setattr(collecting, "MAX_TEXT_BYTES", 1000)
    texts = (
        b"".join(b"0.204\n" if n == at else b"0.408\n" for n in range(9999)) for at in (-1, changed)
    )
    assert verdict(*([wrote({"log.txt": text})] for text in texts)) == expected
