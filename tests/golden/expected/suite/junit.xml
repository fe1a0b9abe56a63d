<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="paddle-matrix" tests="26" failures="8" errors="3">
  <testsuite name="project on 3.3.1 CPU" tests="13" failures="5" errors="2" skipped="3">
    <testcase classname="project on 3.3.1 CPU" name="tests/test_collection_error.py" time="1.313">
      <error type="error" message="error (RuntimeError)">error (RuntimeError)
tests/test_collection_error.py:4: raise RuntimeError("this module needs Paddle 2")
RuntimeError: this module needs Paddle 2
Regressed after 2.6.2 and by 3.3.1: it passes on 2.6.2, then fails on 3.3.1.</error>
    </testcase>
    <testcase classname="project on 3.3.1 CPU" name="tests/test_missing_module.py" time="0.006">
      <error type="error" message="error (ModuleNotFoundError)">error (ModuleNotFoundError)
tests/test_missing_module.py:1: import a_module_that_is_not_installed
ModuleNotFoundError: No module named 'a_module_that_is_not_installed'
Paddle is not at fault: on 2.6.2 and 3.3.1 (CPU) it imports a_module_that_is_not_installed, which is not installed. Add the package with `--with` or `--extra`. If it is a file of the project that git ignores, list it under `files` in matrix.yaml.</error>
    </testcase>
    <testcase classname="project on 3.3.1 CPU" name="tests/test_ops.py::test_always_skipped" time="0.004">
      <skipped message="Skipped: not written yet" />
    </testcase>
    <testcase classname="project on 3.3.1 CPU" name="tests/test_ops.py::test_halves_round_to_even" time="0.001" />
    <testcase classname="project on 3.3.1 CPU" name="tests/test_ops.py::test_halves_round_up[0.5]" time="0.012">
      <failure type="wrong-result" message="wrong-result (AssertionError)">wrong-result (AssertionError)
tests/test_ops.py:11: assert float(paddle.round(paddle.to_tensor(value))) == value + 0.5
AssertionError: assert 0.0 == (0.5 + 0.5) + where 0.0 = float(Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 0.)) + where Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 0.) = &lt;function _round at …&gt;(Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 0.50000000)) + where &lt;function _round at …&gt; = paddle.round + and Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 0.50000000) = &lt;function to_tensor at …&gt;(0.5) + where &lt;function to_tensor at …&gt; = paddle.to_tensor
Regressed after 2.6.2 and by 3.3.1: it passes on 2.6.2, then fails on 3.3.1.</failure>
    </testcase>
    <testcase classname="project on 3.3.1 CPU" name="tests/test_ops.py::test_halves_round_up[2.5]" time="0.005">
      <failure type="wrong-result" message="wrong-result (AssertionError)">wrong-result (AssertionError)
tests/test_ops.py:11: assert float(paddle.round(paddle.to_tensor(value))) == value + 0.5
AssertionError: assert 2.0 == (2.5 + 0.5) + where 2.0 = float(Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 2.)) + where Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 2.) = &lt;function _round at …&gt;(Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 2.50000000)) + where &lt;function _round at …&gt; = paddle.round + and Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 2.50000000) = &lt;function to_tensor at …&gt;(2.5) + where &lt;function to_tensor at …&gt; = paddle.to_tensor
Regressed after 2.6.2 and by 3.3.1: it passes on 2.6.2, then fails on 3.3.1.</failure>
    </testcase>
    <testcase classname="project on 3.3.1 CPU" name="tests/test_ops.py::test_halves_round_up[4.5]" time="0.004">
      <failure type="wrong-result" message="wrong-result (AssertionError)">wrong-result (AssertionError)
tests/test_ops.py:11: assert float(paddle.round(paddle.to_tensor(value))) == value + 0.5
AssertionError: assert 4.0 == (4.5 + 0.5) + where 4.0 = float(Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 4.)) + where Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 4.) = &lt;function _round at …&gt;(Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 4.50000000)) + where &lt;function _round at …&gt; = paddle.round + and Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 4.50000000) = &lt;function to_tensor at …&gt;(4.5) + where &lt;function to_tensor at …&gt; = paddle.to_tensor
Regressed after 2.6.2 and by 3.3.1: it passes on 2.6.2, then fails on 3.3.1.</failure>
    </testcase>
    <testcase classname="project on 3.3.1 CPU" name="tests/test_ops.py::test_halves_round_up[6.5]" time="0.006">
      <failure type="wrong-result" message="wrong-result (AssertionError)">wrong-result (AssertionError)
tests/test_ops.py:11: assert float(paddle.round(paddle.to_tensor(value))) == value + 0.5
AssertionError: assert 6.0 == (6.5 + 0.5) + where 6.0 = float(Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 6.)) + where Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 6.) = &lt;function _round at …&gt;(Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 6.50000000)) + where &lt;function _round at …&gt; = paddle.round + and Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 6.50000000) = &lt;function to_tensor at …&gt;(6.5) + where &lt;function to_tensor at …&gt; = paddle.to_tensor
Regressed after 2.6.2 and by 3.3.1: it passes on 2.6.2, then fails on 3.3.1.</failure>
    </testcase>
    <testcase classname="project on 3.3.1 CPU" name="tests/test_ops.py::test_isin" time="0.006" />
    <testcase classname="project on 3.3.1 CPU" name="tests/test_ops.py::test_known_bug" time="0.002">
      <skipped type="pytest.xfail" message="It fails, as it expects to: a known bug" />
    </testcase>
    <testcase classname="project on 3.3.1 CPU" name="tests/test_ops.py::test_shapes" time="0.016">
      <failure type="error" message="error (ValueError in matmul at binary.cc:3087)">error (ValueError in matmul at binary.cc:3087)
tests/test_ops.py:23: paddle.matmul(paddle.ones([2, 3]), paddle.ones([4, 5]))
ValueError: In operator matmul, the [1] dimension of Input(X) must be equal to the [0] dimension of Input(Y). But receiving the [1]dimension of Input(X) is [3], and the [0] dimension of Input(Y) is [4]. [Hint: Expected K_lhs == K_rhs, but received K_lhs:3 != K_rhs:4.]
It fails in 2 different ways in every environment that gave an answer (2.6.2 and 3.3.1). The fault may be in the script or in Paddle.</failure>
    </testcase>
    <testcase classname="project on 3.3.1 CPU" name="tests/test_ops.py::test_skipped_on_paddle_3" time="0.001">
      <skipped message="Skipped: needs Paddle 2" />
    </testcase>
    <testcase classname="project on 3.3.1 CPU" name="tests/test_ops.py::test_sum" time="0.007" />
  </testsuite>
  <testsuite name="project on 2.6.2 CPU" tests="13" failures="3" errors="1" skipped="2">
    <testcase classname="project on 2.6.2 CPU" name="tests/test_collection_error.py::test_nothing" time="0.001" />
    <testcase classname="project on 2.6.2 CPU" name="tests/test_missing_module.py" time="0.225">
      <error type="error" message="error (ModuleNotFoundError)">error (ModuleNotFoundError)
tests/test_missing_module.py:1: import a_module_that_is_not_installed
ModuleNotFoundError: No module named 'a_module_that_is_not_installed'
Paddle is not at fault: on 2.6.2 and 3.3.1 (CPU) it imports a_module_that_is_not_installed, which is not installed. Add the package with `--with` or `--extra`. If it is a file of the project that git ignores, list it under `files` in matrix.yaml.</error>
    </testcase>
    <testcase classname="project on 2.6.2 CPU" name="tests/test_ops.py::test_always_skipped" time="0.001">
      <skipped message="Skipped: not written yet" />
    </testcase>
    <testcase classname="project on 2.6.2 CPU" name="tests/test_ops.py::test_halves_round_to_even" time="0.004">
      <failure type="wrong-result" message="wrong-result (AssertionError)">wrong-result (AssertionError)
tests/test_ops.py:19: assert float(paddle.round(paddle.to_tensor(0.5))) == 0
AssertionError: assert 1.0 == 0 + where 1.0 = float(Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 1.)) + where Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 1.) = &lt;function round at …&gt;(Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 0.50000000)) + where &lt;function round at …&gt; = paddle.round + and Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 0.50000000) = &lt;function to_tensor at …&gt;(0.5) + where &lt;function to_tensor at …&gt; = paddle.to_tensor
Fixed after 2.6.2 and by 3.3.1: it fails on 2.6.2, then passes on 3.3.1.</failure>
    </testcase>
    <testcase classname="project on 2.6.2 CPU" name="tests/test_ops.py::test_halves_round_up[0.5]" time="0.002" />
    <testcase classname="project on 2.6.2 CPU" name="tests/test_ops.py::test_halves_round_up[2.5]" time="0.001" />
    <testcase classname="project on 2.6.2 CPU" name="tests/test_ops.py::test_halves_round_up[4.5]" time="0.001" />
    <testcase classname="project on 2.6.2 CPU" name="tests/test_ops.py::test_halves_round_up[6.5]" time="0.001" />
    <testcase classname="project on 2.6.2 CPU" name="tests/test_ops.py::test_isin" time="0.008">
      <failure type="incompatible" message="incompatible (AttributeError)">incompatible (AttributeError)
tests/test_ops.py:15: assert paddle.isin(paddle.to_tensor([1]), paddle.to_tensor([1])).all()
AttributeError: module 'paddle' has no attribute 'isin'
It passes on 3.3.1, and uses an API that is not in 2.6.2.</failure>
    </testcase>
    <testcase classname="project on 2.6.2 CPU" name="tests/test_ops.py::test_known_bug" time="0.002">
      <skipped type="pytest.xfail" message="It fails, as it expects to: a known bug" />
    </testcase>
    <testcase classname="project on 2.6.2 CPU" name="tests/test_ops.py::test_shapes" time="0.045">
      <failure type="error" message="error (ValueError in matmul at matmul_kernel_impl.h:329)">error (ValueError in matmul at matmul_kernel_impl.h:329)
tests/test_ops.py:23: paddle.matmul(paddle.ones([2, 3]), paddle.ones([4, 5]))
ValueError: Input(Y) has error dim. Y'dims[0] must be equal to 3, but received Y'dims[0] is 4. [Hint: Expected y_dims[y_ndim - 2] == K, but received y_dims[y_ndim - 2]:4 != K:3.]
It fails in 2 different ways in every environment that gave an answer (2.6.2 and 3.3.1). The fault may be in the script or in Paddle.</failure>
    </testcase>
    <testcase classname="project on 2.6.2 CPU" name="tests/test_ops.py::test_skipped_on_paddle_3" time="0.001" />
    <testcase classname="project on 2.6.2 CPU" name="tests/test_ops.py::test_sum" time="0.004" />
  </testsuite>
</testsuites>
<!-- paddle-matrix checksum CHECKSUM -->
