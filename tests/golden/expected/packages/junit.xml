<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="paddle-matrix" tests="12" failures="0" errors="0">
  <testsuite name="infinity" tests="4" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="environment" />
      <property name="summary" value="It depends on FLAGS_check_nan_inf: on 3.3.1 it fails with FLAGS_check_nan_inf=1 and passes with FLAGS_check_nan_inf=0." />
      <property name="axis" value="FLAGS_check_nan_inf" />
    </properties>
    <testcase classname="infinity.repro" name="3.3.1 CPU, NumPy 1.26.4, FLAGS_check_nan_inf=0" time="1.696" />
    <testcase classname="infinity.repro" name="3.3.1 CPU, NumPy 1.26.4, FLAGS_check_nan_inf=1" time="1.923">
      <system-out>error (RuntimeError at check_numerics_utils.h:89)
infinity.py:3: paddle.ones([1]) / paddle.zeros([1])
RuntimeError: There are NAN or INF (num_nan=0, num_inf=1, num_zero=0) in [device=cpu, op=divide, tensor=, dtype=fp32].</system-out>
    </testcase>
    <testcase classname="infinity.repro" name="3.3.1 CPU, NumPy 2.2.6, FLAGS_check_nan_inf=0" time="3.310" />
    <testcase classname="infinity.repro" name="3.3.1 CPU, NumPy 2.2.6, FLAGS_check_nan_inf=1" time="3.203">
      <system-out>error (RuntimeError at check_numerics_utils.h:89)
infinity.py:3: paddle.ones([1]) / paddle.zeros([1])
RuntimeError: There are NAN or INF (num_nan=0, num_inf=1, num_zero=0) in [device=cpu, op=divide, tensor=, dtype=fp32].</system-out>
    </testcase>
  </testsuite>
  <testsuite name="numpy_alias" tests="4" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="environment" />
      <property name="summary" value="It depends on NumPy: on 3.3.1 it fails with NumPy 2.2.6 and passes with NumPy 1.26.4." />
      <property name="axis" value="numpy" />
    </properties>
    <testcase classname="numpy_alias.repro" name="3.3.1 CPU, NumPy 1.26.4, FLAGS_check_nan_inf=0" time="1.728" />
    <testcase classname="numpy_alias.repro" name="3.3.1 CPU, NumPy 1.26.4, FLAGS_check_nan_inf=1" time="1.810" />
    <testcase classname="numpy_alias.repro" name="3.3.1 CPU, NumPy 2.2.6, FLAGS_check_nan_inf=0" time="1.952">
      <system-out>error (AttributeError)
numpy_alias.py:4: print(paddle.to_tensor(np.float_(1.5)).item())
AttributeError: `np.float_` was removed in the NumPy 2.0 release. Use `np.float64` instead.</system-out>
    </testcase>
    <testcase classname="numpy_alias.repro" name="3.3.1 CPU, NumPy 2.2.6, FLAGS_check_nan_inf=1" time="2.152">
      <system-out>error (AttributeError)
numpy_alias.py:4: print(paddle.to_tensor(np.float_(1.5)).item())
AttributeError: `np.float_` was removed in the NumPy 2.0 release. Use `np.float64` instead.</system-out>
    </testcase>
  </testsuite>
  <testsuite name="numpy_repr" tests="4" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="passes" />
      <property name="summary" value="It passes in every environment that ran (3.3.1). The output is the same." />
    </properties>
    <testcase classname="numpy_repr.repro" name="3.3.1 CPU, NumPy 1.26.4, FLAGS_check_nan_inf=0" time="1.664" />
    <testcase classname="numpy_repr.repro" name="3.3.1 CPU, NumPy 1.26.4, FLAGS_check_nan_inf=1" time="1.411" />
    <testcase classname="numpy_repr.repro" name="3.3.1 CPU, NumPy 2.2.6, FLAGS_check_nan_inf=0" time="1.373" />
    <testcase classname="numpy_repr.repro" name="3.3.1 CPU, NumPy 2.2.6, FLAGS_check_nan_inf=1" time="1.171" />
  </testsuite>
</testsuites>
<!-- paddle-matrix checksum CHECKSUM -->
