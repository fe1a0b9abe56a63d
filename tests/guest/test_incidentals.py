"""A moved run: its clock, and what else it has otherwise."""

import pytest

MOVED = {"first_step": 0, "patience": 60}


def test_every_way_to_tell_the_time_is_moved_and_repeats(run_script):
    script = (
        "import datetime, logging, pickle, time, timeit\n"
        "from time import perf_counter\n"
        "print(time.strftime('%Y'), time.ctime()[-4:], time.gmtime().tm_year, \n"
        " time.asctime()[-4:], datetime.datetime.now().year,\n"
        " datetime.datetime.utcnow().year, datetime.date.today().year,\n"
        " logging.Formatter().formatTime(logging.makeLogRecord({}), '%Y'))\n"
        "clocks = pickle.loads(pickle.dumps([time.time, perf_counter, time.monotonic]))\n"
        "for clock in [*clocks, time.process_time, timeit.default_timer]:\n"
        " start = clock(); time.sleep(0.01); print(clock() - start)\n"
    )
    years, *durations = run_script(script, warm=False, moved=MOVED).texts("stdout")[""].splitlines()
    assert years.split() == ["2031"] * 8
    assert list(map(float, durations)) == [2**-20] * 5


def test_timeouts_keep_to_the_real_time_and_a_wait_for_the_clock_ends(run_script):
    script = (
        "import multiprocessing, queue, time\n"
        "for waiting in (queue.Queue(), multiprocessing.Queue()):\n"
        " try: waiting.get(timeout=0.05)\n"
        " except queue.Empty: print('empty')\n"
        "end = time.time() + 0.2\n"
        "while time.time() < end: time.sleep(0.01)\n"
    )
    ran = run_script(script, warm=False, moved=MOVED | {"patience": 1})
    assert (ran.report["exit_code"], ran.log) == (0, "empty\nempty\n")


def test_empty_arrays_are_filled_and_the_process_id_is_far_from_the_last(run_script):
    script = "import os, numpy\nprint(os.getpid(), numpy.empty(1, int)[0])"
    plain, moved = (run_script(script, moved=each).log.split() for each in (None, MOVED))
    assert abs(int(moved[0]) - int(plain[0])) > 400
    assert moved[1] == "77"


@pytest.mark.parametrize("own_seed", [0, 5])
def test_the_weights_of_paddle_1_follow_the_seed(run_script, own_seed):
    script = (
        "import paddle.fluid as fluid\n"
        f"fluid.default_startup_program().random_seed = {own_seed}\n"
        "weights = [fluid.layers.create_parameter([2], 'float32') for _ in 'ab']\n"
        "run = fluid.Executor(fluid.CPUPlace()).run\n"
        "print(*run(fluid.default_startup_program(), fetch_list=weights), sep='|')\n"
    )
    first, again, other, offset = (
        run_script(script, seed=seed, seed_offset=offset).log
        for seed, offset in ((1, 0), (1, 0), (2, 0), (1, 1))
    )
    assert first == again != offset
    assert (first == other) == (len(set(first.strip().split("|"))) == 1) == bool(own_seed)


def test_the_machines_gauges_read_nearly_nothing(run_script):
    script = (
        "import os, resource, shutil, tracemalloc\n"
        "print(os.getloadavg(), shutil.disk_usage('.').free, tracemalloc.get_traced_memory(),\n"
        " resource.getrusage(0).ru_maxrss)"
    )
    assert run_script(script, moved=MOVED).log == "(0.0, 0.0, 0.0) 1 (1, 1) 1\n"


@pytest.mark.parametrize("wait", ["time.sleep(0.2)", "threading.Event().wait(0.2)"])
def test_a_background_thread_waits_for_longer(run_script, wait):
    script = (
        "import threading, time\n"
        f"thread = threading.Thread(target=lambda: {wait}, daemon=True)\n"
        "thread.start(); thread.join(0.4); print(thread.is_alive())"
    )
    assert run_script(script, moved=MOVED).log == "True\n"
