import pytest

from paddle_matrix import api
from paddle_matrix.scripts.source import skips_without_gpu

HAS_GPU = "paddle.is_compiled_with_cuda()"
TEST = "def test(): np.testing.assert_allclose(a, b)\n"


@pytest.mark.parametrize(
    ("code", "skips"),
    [
        (f"if not {HAS_GPU}:\n    print('skipping')\n    sys.exit(0)\nprint(train())", True),
        (f"{TEST}if {HAS_GPU}:\n    test()", True),
        (f"{TEST}if __name__ == '__main__':\n    if {HAS_GPU}:\n        test()", True),
        (f"{TEST}test()\nif {HAS_GPU}:\n    test()", False),
        (f"{TEST}if {HAS_GPU}:\n    test()\nelse:\n    test()", False),
        (f"{TEST}test()\nif not {HAS_GPU}:\n    exit()\ntest()", False),
        (f"if {HAS_GPU}:\n    paddle.set_device('gpu')\nprint(train())", False),
        (f"device = 'gpu' if {HAS_GPU} else 'cpu'\nassert train(device)", False),
    ],
)
def test_which_scripts_skip_their_checks(code, skips):
    assert skips_without_gpu(code) == skips


def test_such_a_pass_on_the_cpu_is_no_result(product, stand_in):
    script = product.write("bug.py", f"{TEST}if {HAS_GPU}:\n    test()")
    (cell,) = api.run([script], api.Options(paddle="3.3.1", device="cpu")).cells
    assert (cell.outcome, "own check for a GPU" in cell.reason) == ("not-run", True)
