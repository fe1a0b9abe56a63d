"""Standard output is kept apart, with the lines that printed it, and the log has both streams."""

from paddle_matrix.guest.stdout import MAX_BYTES_PER_ORIGIN


def text_of(ran):
    return "".join(text for _, text in ran.printed)


def test_the_log_keeps_the_order_of_the_two_streams(run_script):
    ran = run_script("import sys\nfor n in range(500):\n print(n)\n print(-n, file=sys.stderr)")
    assert ran.log == "".join(f"{n}\n{-n}\n" for n in range(500))
    assert ran.printed == [("script.py:3", "".join(f"{n}\n" for n in range(500)))]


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


def test_a_flood_leaves_room_for_the_lines_after_it(run_script):
    ran = run_script("for _ in range(2000): print('x' * 999)\nprint('done')")
    assert [len(text) for _, text in ran.printed] == [MAX_BYTES_PER_ORIGIN + 1, 5]
    assert ran.printed[0][1].endswith("\n")
