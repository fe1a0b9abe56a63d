import ctypes

from shapes import IS_NEW


def test_crash():
    print("about to crash")
    if IS_NEW:
        ctypes.string_at(0)
