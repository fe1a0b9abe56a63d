from shapes import IS_NEW

if IS_NEW:
    raise ValueError("no longer importable")


def test_within():
    pass
