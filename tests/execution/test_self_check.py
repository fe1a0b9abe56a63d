"""What becomes of a self-check that ends before it has answered."""

from types import SimpleNamespace

import pytest

from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.errors import Unavailable
from paddle_matrix.execution.self_check import check_environment
from paddle_matrix.guest.self_check import IMPORTED, NO_DRIVER_LINK
from paddle_matrix.planning.gpus import Gpu
from paddle_matrix.planning.resolver import Resolver
from paddle_matrix.provision.layers.assemble import Foundation
from paddle_matrix.runtimes.connection import JobResult
from tests.support.records import column
from tests.support.stand_in import StandInIndex

DIED = {"exit_code": 1}
FOUNDATION = Foundation("stand-in", has_glibc=True, avx=True)


def check(report, log, gpu=None, **chosen):
    environment = Resolver(shipped_catalog(), StandInIndex()).resolve(column("2.6.2", **chosen))
    connection = SimpleNamespace(run=lambda _: JobResult(report, log.encode()))
    return check_environment(connection, environment, FOUNDATION, gpu)


def test_paddle_that_fails_with_a_chosen_package_is_a_result():
    seen = check(DIED, "it is broken", numpy="2.2.6")
    assert (seen.computed, seen.problem) == (False, "it is broken")


def test_with_its_own_packages_it_is_a_damaged_environment():
    with pytest.raises(Unavailable, match="clean --all"):
        check(DIED, "it is broken")


def test_after_the_import_the_card_may_be_at_fault():
    with pytest.raises(Unavailable, match="it is broken"):
        check(DIED, f"{IMPORTED}\nit is broken", Gpu(0, "a", "V100", "580.1", "7.0"), numpy="2.2.6")


@pytest.mark.parametrize(
    ("report", "log", "remedy"),
    [
        ({"started": False}, "", "check this machine"),
        ({"oom_killed": True}, "", "Raise `--memory`"),
        ({"killed": "memory"}, "", "Raise `--memory`"),
        ({"killed": "timeout"}, "", "Check the load"),
        (DIED, "version `GLIBC_PRIVATE' not found", "older glibc"),
        (DIED, f"{NO_DRIVER_LINK}\nit is broken", "libcuda.so.1"),
    ],
)
def test_a_fault_of_the_machine_is_never_blamed_on_a_package(report, log, remedy):
    with pytest.raises(Unavailable, match=remedy):
        check(report, log, numpy="2.2.6")
