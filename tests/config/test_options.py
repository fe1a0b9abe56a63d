from pathlib import Path

import pytest

from paddle_matrix.api import InputError, Options


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"repeat": 0}, "--repeat: Input should be greater than or equal to 1"),
        ({"jobs": 0}, "--jobs"),
        ({"device": "tpu"}, "--device: Input should be 'cpu', 'gpu' or 'cpu,gpu'"),
        ({"runtime": "podman"}, "--runtime"),
        ({"timeout": -1}, "--timeout: `-1` is not a length of time"),
        ({"timeout": float("nan")}, "--timeout"),
        ({"memory": 4}, "--memory: `4` is not a usable amount"),
        ({"no_adapt": ["sead"]}, "--no-adapt: `sead` is no adaptation. Did you mean `seed`"),
        ({"paddle": "1..7"}, "--paddle: `1..7` is not a version"),
        ({"padle": "1.7"}, "--padle: There is no such option"),
        ({"packages": {"numpy": 2.10}}, "--with: .*Write each value as a string"),
    ],
)
def test_a_wrong_value_names_its_option(given, words):
    with pytest.raises(InputError, match=words):
        Options(**given)


def test_values_may_be_written_as_on_the_command_line():
    typed = Options(device="GPU", out="out", timeout="2m", memory="1g", select="a", no_adapt="seed")
    assert typed == Options(
        device="gpu",
        out=Path("out"),
        timeout=120,
        memory=1 << 30,
        select=("a",),
        no_adapt=("seed",),
    )


def test_cdi_is_on_or_off_or_left_to_the_engine():
    given = ({}, {"cdi": True}, {"no_cdi": True})
    assert [Options(**each).uses_cdi for each in given] == [None, True, False]
    with pytest.raises(InputError, match="contradict each other"):
        _ = Options(cdi=True, no_cdi=True).uses_cdi
