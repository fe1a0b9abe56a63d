import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_matrix.axes import Variable
from paddle_matrix.config.options import Options
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.secrets.hiding import find_secrets
from paddle_matrix.secrets.masking import Mask

TOKEN = "hf_AbCdEfGh1234567x"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PADDLE_MATRIX_CACHE", str(tmp_path / "cache"))


def shown(*given, written=()):
    wanted = Options(env=given).wanted
    secrets = find_secrets(wanted, [], written)
    return [secrets.concealed(axis, value) for axis, own in wanted.items() for value in own]


@pytest.mark.parametrize(
    "given",
    [
        "FLAGS_allocator_strategy=naive_best_fit",
        "PYTHONWARNINGS=error::DeprecationWarning",
        "CUBLAS_WORKSPACE_CONFIG=:4096:8:16",
        "STEPS=123456789",
        "DDE_BACKEND=paddle",
        "MAX_TOKENS=512",
        "TOKENIZERS_PARALLELISM=false",
        "MONKEY=1",
    ],
)
def test_what_is_shown(given):
    assert shown(given) == [given.partition("=")[2]]


@pytest.mark.parametrize(
    "given",
    [
        f"ANYTHING={TOKEN}",
        "DATABASE_URL=postgres://me:pw@db/main",
        "HF_TOKEN=abc",
        "api_key=123456",
        "PGPASSWORD=short",
        "QIANFAN_SK=12345678",
        "PADDLE_ACCESS_TOKEN=whatever",
        "FLAGS_secret=1",
        "PYTHON_INDEX=https://index.test/simple",
        "PADDLE_SERVER=https://me:pw@server.test",
    ],
)
def test_what_is_hidden(given):
    assert Variable.is_hidden(*shown(given))


def test_an_axis_and_what_a_file_says_are_shown_unless_the_name_is_a_secrets():
    assert shown("MODE=first-choice", "MODE=second-choice") == ["first-choice", "second-choice"]
    assert shown("MODE=first-choice", written=["env: first-choice"]) == ["first-choice"]
    hidden = shown("KEY=first-choice", "KEY=second-choice", written=["first-choice"])
    assert (len(set(hidden)), all(map(Variable.is_hidden, hidden))) == (2, True)


def test_a_placeholder_is_steady_here_and_means_nothing_elsewhere(monkeypatch, tmp_path):
    here = shown(f"TOKEN={TOKEN}")
    assert shown(f"TOKEN={TOKEN}") == here
    monkeypatch.setenv("PADDLE_MATRIX_CACHE", str(tmp_path / "another"))
    assert shown(f"TOKEN={TOKEN}") != here


@given(st.text("ab/ +%&'\"\\é密", min_size=8, max_size=30))
def test_a_value_is_masked_however_python_prints_it(middle):
    value = f"X{middle}Y"
    for printed in (value, repr(value), repr(value.encode()), json.dumps(value), quote(value)):
        masked = Mask({value: "<hidden>"})(f"got {printed}.")
        assert ("X" in masked, "Y" in masked, "<hidden>" in masked) == (False, False, True)


@pytest.mark.parametrize(
    ("value", "text", "masked"),
    [
        (TOKEN, "assert 'hf_AbCdE...1234567x' == ''", "assert '<hidden>...<hidden>' == ''"),
        (TOKEN, "Bearer hf_AbCdEfGh1…", "Bearer <hidden>…"),
        (TOKEN, f"{TOKEN[:12]}, {TOKEN[-12:]}", "<hidden>, <hidden>"),
        (f"Bearer {TOKEN}", f"'Bearer '\n '{TOKEN}'", "'Bearer '\n '<hidden>'"),
        ("postgres://bob:pass@db.internal/ml", "bob:pass@db.internal", "bob:<hidden>@db.internal"),
        ("postgres://bob:MyP%40ss%21@db/ml", "password: 'MyP@ss!'", "password: '<hidden>'"),
        ("/data/imagenet/validation", "imagenet validation", "imagenet validation"),
        (TOKEN, "loss 0.1234567", "loss 0.1234567"),
        (TOKEN, "Loading... done", "Loading... done"),
        ("4076", "pin=4076, loss 0.4076 or 40761", "pin=<hidden>, loss 0.4076 or 40761"),
        ("1", "line 1", "line 1"),
    ],
)
def test_parts_and_short_values(value, text, masked):
    assert Mask({value: "<hidden>"})(text) == masked


def test_every_part_of_a_value_with_a_secrets_name_is_masked():
    wanted = Options(env=["PASSPHRASE=correct horse battery staple"]).wanted
    masked = find_secrets(wanted, [], []).mask("'correct horse '\n'battery staple'")
    assert Variable.PLACEHOLDER.sub("", masked) == "''\n''"


def test_a_record_keeps_its_own_words():
    evidence = Evidence(script={"ending": "finished", "exit_message": "finished"}, killed="timeout")
    masked = Mask({"finished": "<hidden>", "timeout": "<hidden>"})(evidence)
    stored = Evidence.model_validate_json(masked.model_dump_json())
    assert (stored.script.exit_message, stored.killed) == ("<hidden>", "timeout")
