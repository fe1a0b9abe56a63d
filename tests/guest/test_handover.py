import pytest

from paddle_matrix.guest.handover import split_arguments
from paddle_matrix.guest.launch_on_cpu import with_workers_for_cards


@pytest.mark.parametrize(
    ("typed", "options", "program"),
    [
        ("a.py -u", "", "a.py -u"),
        ("-uB -W ignore -Xdev a.py", "-u -B -W ignore -X dev", "a.py"),
        ("-um shop.train -c x", "-u", "-m shop.train -c x"),
        ("-mshop", "", "-m shop"),
        ("-c pass -m", "", "-c pass -m"),
        ("-u -- -odd.py", "-u", "-odd.py"),
        ("-u", "-u", "-"),
        ("- a", "", "- a"),
    ],
)
def test_pythons_options_are_told_from_the_program(typed, options, program):
    assert split_arguments(typed.split()) == (options.split(), program.split())


@pytest.mark.parametrize("typed", ["-V", "--version", "-i a.py", "-m"])
def test_a_python_that_runs_no_program_is_left_alone(typed):
    assert split_arguments(typed.split()) is None


@pytest.mark.parametrize(
    ("typed", "moved"),
    [
        ("-m --gpus 0,1 a.py", "-m --nproc_per_node=2 a.py"),
        ("-m --log_dir=x --devices=3 a.py -b", "-m --nproc_per_node=1 --log_dir=x a.py -b"),
        ("-m a.py --gpus 0,1", ""),
    ],
)
def test_the_launchers_cards_become_workers(typed, moved):
    assert with_workers_for_cards(typed.split()) == (moved.split() or None)
