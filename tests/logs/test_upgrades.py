"""Which release is the reporter's, in a report that tells of an upgrade."""

import pytest

from paddle_matrix.logs.cleaning import plain_lines
from paddle_matrix.logs.versions import read_versions


def release_in(text):
    return read_versions(plain_lines(text)).paddle


@pytest.mark.parametrize(
    "text",
    [
        "After upgrading from 2.6.2 to 3.3.1, the loss is wrong.",
        "It broke when we updated from paddlepaddle-gpu 2.6.2 to 3.3.1",
        "Moved from Paddle v2.6.2 to Paddle v3.3.1",
        "I upgraded paddle 2.6.2 to 3.3.1",
        "Bumped paddlepaddle 2.6.2 -> 3.3.1 and the tests fail.",
        "After the upgrade (paddlepaddle 2.6.2 → 3.3.1) it crashes.",
        "I replaced Paddle 2.6.2 with 3.3.1 and it crashes.",
        "I upgraded Paddle from 2.5.2 to 2.6.2 and then to 3.3.1.",
        "I was on Paddle 2.6.2 and upgraded to 3.3.1. It crashes, and going back fixed it.",
        "After upgrading to 3.3.1 it crashes; it works on 2.6.2.",
        "After upgrading Paddle from 2.6.2 to 3.3.1 a fixed seed gives other values.",
        "I upgraded Paddle from 2.6.2 to 3.3.1 and kept numpy. How can I fix this?",
        "从paddle 2.6.2升级到paddle 3.3.1后出错",
        "飞桨版本由2.6.2升级至3.3.1后梯度消失，请问怎么解决？",
        "paddle 2.6.2升级到3.3.1后报错，回退后就正常了",
        "paddlepaddle_gpu升级到3.3.1后报错",
        "用pip升级到3.3.1后报错",
    ],
)
def test_the_release_after_an_upgrade_is_the_reporters(text):
    assert release_in(text) == "3.3.1"


def test_a_series_is_enough_where_paddle_is_named():
    assert release_in("I upgraded Paddle from 2.6 to 3.3 and it crashes") == "3.3"


@pytest.mark.parametrize(
    "text",
    [
        "Upgrading from 2.6.2 to 3.3.1 fixed it",
        "I upgraded from 2.6.2 to 3.3.1, which solved the problem.",
        "The error is gone after upgrading Paddle from 2.6.2 to 3.3.1.",
        "I upgraded to 3.3.1 and it works",
        "paddle从2.6.2升级到3.3.1后问题解决了。",
        "升级到3.3.1后就好了",
        "Please upgrade from paddle 2.6.2 to 3.3.1",
        "Would upgrading Paddle from 2.6.2 to 3.3.1 help?",
        "We plan to upgrade Paddle from 2.6.2 to 3.3.1 next year.",
        "是否需要把paddle从2.6.2升级到3.3.1？",
        "公司环境没法把paddle从2.6.2升级到3.3.1",
        "We switched from Paddle 3.3.1 to 2.6.1",
        "I upgraded numpy from 1.8.2 to 2.0.2",
        "after upgrading from 1.26.4 to 2.0.2",
        "Torch was upgraded from 2.4.1 to 2.5.1 and now it segfaults.",
        "It broke when mylib was upgraded to 2.0.2",
        "After upgrading from 2.5.2 to 2.6.1 of PaddleNLP, the tokenizer crashes.",
        "升级了paddleocr，从2.6.1升级到3.0.0，然后报错。",
        "mylib从1.8.2升级到2.0.2",
        "numpy升级到2.0.2后报错",
    ],
)
def test_an_upgrade_that_cured_it_was_not_made_or_is_anothers_names_no_release(text):
    assert release_in(text) is None
    assert release_in(f"It fails with paddle 3.0.0. {text}") == "3.0.0"
