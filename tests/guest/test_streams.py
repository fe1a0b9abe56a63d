"""What a script prints, logs and writes is kept apart, with the lines that did so."""


def text_of(ran):
    return "".join(text for _, text in ran.printed)


def test_the_log_keeps_the_order_of_the_two_streams(run_script):
    ran = run_script("import sys\nfor n in range(500):\n print(n)\n print(-n, file=sys.stderr)")
    assert ran.log == "".join(f"{n}\n{-n}\n" for n in range(500))
    assert ran.printed == [("script.py:3", f"{n}\n") for n in range(500)]


def test_native_output_keeps_its_place_and_has_no_line(run_script):
    ran = run_script("import os\nfor n in range(100):\n print('a')\n os.write(1, b'b\\n')")
    assert ran.log == "a\nb\n" * 100
    assert ran.printed == [("script.py:3", "a\n"), ("", "b\n")] * 100


def test_the_origin_has_the_callers_too(run_script):
    ran = run_script(
        "import util\nutil.show('é' * 9000)", files={"util.py": "show = lambda x: print(x)"}
    )
    assert ran.printed == [("util.py:1|script.py:2", "é" * 9000 + "\n")]


def test_other_ways_to_print(run_script):
    ran = run_script(
        "import io, multiprocessing, subprocess, sys\n"
        "sys.stdout.buffer.write(b'bytes\\n')\n"
        "p = multiprocessing.Process(target=print, args=['fork']); p.start(); p.join()\n"
        "subprocess.run(['bash', '-c', 'echo program; echo complaint >&2'])\n"
        "sys.stdout = io.TextIOWrapper(sys.stdout.buffer)\n"
        "print('wrapped')\n"
    )
    assert text_of(ran) == "bytes\nfork\nprogram\nwrapped\n"


def test_a_redirected_descriptor_gets_the_plain_text(run_script):
    ran = run_script(
        "import os\n"
        "for n in (1, 2):\n"
        " saved = os.dup(n)\n"
        " with open(f'file{n}', 'w') as f: os.dup2(f.fileno(), n); print(n); os.dup2(saved, n)\n"
        "print(repr(open('file1').read()), repr(open('file2').read()))\n"
    )
    assert ran.log == text_of(ran) == "2\n'1\\n' ''\n"


def test_a_destructor_can_print_while_python_shuts_down(run_script):
    ran = run_script("import os\nclass A:\n def __del__(self, p=print): p('last')\nos.kept = A()")
    assert ran.log == text_of(ran) == "last\n"


def test_a_flood_is_kept_whole(run_script):
    ran = run_script("for _ in range(2000): print('x' * 999)\nprint('done')")
    assert [len(text) for _, text in ran.printed] == [2_000_000, 5]


def test_the_programs_own_messages_are_told_from_paddles(run_script):
    ran = run_script(
        "import logging, os, sys, warnings\n"
        "import paddle.fluid as fluid\n"
        "logging.basicConfig(format='%(lineno)d %(message)s')\n"
        "logging.warning('shown %d', 1, extra={'loss': 0.5})\n"
        "logging.info('too low %d', 2)\n"
        "logging.debug('far too low')\n"
        "print('own', file=sys.stderr)\n"
        "warnings.warn('old')\n"
        "fluid.memory_optimize(None)\n"  # which logs that it is deprecated
        "os.write(2, b'native')\n"
    )
    assert ran.texts("log") == {"": "shown 1 loss=0.5\ntoo low 2\n"}
    assert ran.texts("log-handler") == {"": "4 shown 1\n"}
    assert ran.texts("stderr") == {"": "own\n"}
    assert "UserWarning: old" in ran.texts("warning")[""]
    assert "deprecated" in ran.log
    assert ran.log.endswith("native")
    assert "too low" not in ran.log


def test_the_standard_error_of_a_program_that_it_starts_counts(run_script):
    ran = run_script("import subprocess\nsubprocess.run(['bash', '-c', 'echo loss 1 >&2'])")
    assert ran.texts("stderr") == {"": "loss 1\n"}


def test_files_are_read_once_the_process_has_ended(run_script):
    ran = run_script(
        "import os, tempfile\n"
        "open('late.txt', 'w').write('never closed')\n"
        "open('notes.txt', 'a').write(' more')\n"
        "os.makedirs(os.path.expanduser('~/.cache/kit'))\n"
        "open(os.path.expanduser('~/.cache/kit/index.json'), 'w').write('{}')\n"
        "open('damaged.npy', 'wb').write(b'\\x93NUMPY?')\n"
        "os.symlink('/etc/passwd', 'link.txt'); os.mkfifo('pipe')\n",
        files={"notes.txt": "given", "input.txt": "only read"},
    )
    assert ran.texts("file") == {"late.txt": "never closed", "notes.txt": "given more"}
    assert list(ran.texts("other-file")) == ["~/.cache/kit/index.json"]
    assert list(ran.texts("unread")) == ["damaged.npy"]


def test_all_of_outputs_is_kept(run_script):
    ran = run_script("import numpy\nOUTPUTS = {'label': 'cat', 'm': {'w': numpy.ones([2, 3])}}")
    texts = ran.texts("outputs")
    assert (texts["label"], texts["m.w"].split()[1:]) == ("cat\n", ["float64", "2", "3"])


def test_a_shortened_array_is_recorded_whole_in_a_fork_too(run_script):
    ran = run_script(
        "import multiprocessing, numpy\n"
        "print(numpy.ones(5), numpy.ones([50, 40]))\n"
        "p = multiprocessing.Process(target=print, args=[numpy.ones([50, 40])])\n"
        "p.start(); p.join()"
    )
    first, second = ran.texts("shortened")[""].splitlines()
    assert (first, first.split()[1:]) == (second, ["float64", "50", "40"])


def test_the_traceback_of_its_failure_is_no_output_of_the_script(run_script):
    ran = run_script(
        "import sys\n"
        "sys.excepthook = lambda *error: sys.__excepthook__(*error)\n"
        "raise ValueError('expected 0')"
    )
    assert "ValueError: expected 0" in ran.log
    assert ran.pieces == []
