import resource

import pytest

from paddle_matrix.config.header import Expectation
from paddle_matrix.errors import InputError
from paddle_matrix.scripts.header_writer import write_expectations
from paddle_matrix.scripts.script import find_scripts

RULES = (Expectation(paddle="1.7.2", outcome="error"),)


def test_a_coding_line_stays_where_python_looks_for_it(product):
    top = b"#!/usr/bin/env python\n# coding: latin-1\n"
    path = product.write("bug.py", top + b"print('\xe9')\n")
    write_expectations(*find_scripts([path]), RULES)
    assert path.read_bytes().startswith(top + b"# /// script\n")
    assert find_scripts([path])[0].header.expect == RULES


def test_a_script_stays_whole_if_there_is_no_room_for_its_header(product):
    path = product.write("bug.py", b"print(1)\n")
    (script,) = find_scripts([path])
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, usual[1]))
    try:
        with pytest.raises(InputError, match="Cannot write the header"):
            write_expectations(script, RULES)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert path.read_bytes() == b"print(1)\n"
