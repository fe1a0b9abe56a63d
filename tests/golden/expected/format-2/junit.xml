<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="paddle-matrix" tests="12" failures="1" errors="0">
  <testsuite name="guarded" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="environment" />
      <property name="summary" value="It depends on FLAGS_check_nan_inf: on 3.3.1 it fails with FLAGS_check_nan_inf=1 and passes with FLAGS_check_nan_inf=0." />
      <property name="axis" value="FLAGS_check_nan_inf" />
    </properties>
    <testcase classname="guarded.repro" name="3.3.1 CPU, FLAGS_check_nan_inf=0" time="0.134" />
    <testcase classname="guarded.repro" name="3.3.1 CPU, FLAGS_check_nan_inf=1" time="1.707">
      <system-out>error (RuntimeError at check_numerics_utils.h:89)
guarded.py:3: paddle.ones([1]) / paddle.zeros([1])
RuntimeError: There are NAN or INF (num_nan=0, num_inf=1, num_zero=0) in [device=cpu, op=divide, tensor=, dtype=fp32].</system-out>
    </testcase>
  </testsuite>
  <testsuite name="issue" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="changed" />
      <property name="summary" value="What it prints differs between 2.6.2 and 3.3.1. The runs do not show which output is right." />
      <property name="reported-bug" value="reproduced" />
      <property name="axis" value="paddle" />
    </properties>
    <testcase classname="issue.repro" name="2.6.2 CPU" time="0.408" />
    <testcase classname="issue.repro" name="3.3.1 CPU" time="0.140" />
    <system-out>repro.py:4: print(float(paddle.nn.functional.cross_entropy(logits, labels)))
  2.6.2 (CPU)         | 3.3.1 (CPU)
 ---------------------+---------------------
  0.40760597586631775 | 0.20380298793315887
  the value changed from 0.407605976 to 0.203802988</system-out>
  </testsuite>
  <testsuite name="loss" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="regressed" />
      <property name="summary" value="Regressed after 2.6.2 and by 3.3.1: it passes on 2.6.2, then fails on 3.3.1." />
      <property name="reported-bug" value="reproduced" />
      <property name="axis" value="paddle" />
    </properties>
    <testcase classname="loss.repro" name="2.6.2 CPU" time="1.052" />
    <testcase classname="loss.repro" name="3.3.1 CPU" time="1.647">
      <system-out>wrong-result (AssertionError)
repro.py:16: assert abs(float(loss) - 0.4076) &lt; 1e-3
AssertionError</system-out>
    </testcase>
  </testsuite>
  <testsuite name="rounding" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="changed" />
      <property name="summary" value="What it prints differs between 2.6.2 and 3.3.1. The runs do not show which output is right." />
      <property name="axis" value="paddle" />
    </properties>
    <testcase classname="rounding.repro" name="2.6.2 CPU" time="0.610" />
    <testcase classname="rounding.repro" name="3.3.1 CPU" time="0.245" />
    <system-out>rounding.py:3: print(paddle.round(paddle.to_tensor([0.5, 2.5])))
  2.6.2 (CPU)                                | 3.3.1 (CPU)
 --------------------------------------------+--------------------------------------------
  Tensor(shape=[2], dtype=float32,           | Tensor(shape=[2], dtype=float32,
  place=Place(cpu), stop_gradient=True, [1., | place=Place(cpu), stop_gradient=True, [0.,
  3.])                                       | 2.])
  2 of 2 values changed, the first from 1 to 0</system-out>
  </testsuite>
  <testsuite name="lib on 2.6.2 CPU" tests="2" failures="0" errors="0" skipped="0">
    <testcase classname="lib on 2.6.2 CPU" name="tests/test_ops.py::test_add" time="0.006" />
    <testcase classname="lib on 2.6.2 CPU" name="tests/test_ops.py::test_round" time="0.018" />
  </testsuite>
  <testsuite name="lib on 3.3.1 CPU" tests="2" failures="1" errors="0" skipped="0">
    <testcase classname="lib on 3.3.1 CPU" name="tests/test_ops.py::test_add" time="0.008" />
    <testcase classname="lib on 3.3.1 CPU" name="tests/test_ops.py::test_round" time="0.532">
      <failure type="wrong-result" message="wrong-result (AssertionError)">wrong-result (AssertionError)
tests/test_ops.py:5: assert float(paddle.round(paddle.to_tensor(2.5))) == 3
AssertionError: assert 2.0 == 3 + where 2.0 = float(Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 2.)) + where Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 2.) = &lt;function _round at …&gt;(Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 2.50000000)) + where &lt;function _round at …&gt; = paddle.round + and Tensor(shape=[], dtype=float32, place=Place(cpu), stop_gradient=True,\n 2.50000000) = &lt;function to_tensor at …&gt;(2.5) + where &lt;function to_tensor at …&gt; = paddle.to_tensor
Regressed after 2.6.2 and by 3.3.1: it passes on 2.6.2, then fails on 3.3.1.</failure>
    </testcase>
  </testsuite>
</testsuites>
<!-- paddle-matrix checksum CHECKSUM -->
