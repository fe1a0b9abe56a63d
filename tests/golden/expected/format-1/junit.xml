<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="paddle-matrix" tests="6" failures="0" errors="0">
  <testsuite name="issue" tests="3" failures="0" errors="0" skipped="1">
    <properties>
      <property name="verdict" value="regressed" />
      <property name="summary" value="Regressed after 1.6.1 and by 1.7.2: it passes on 1.6.1, then fails on 1.7.2." />
      <property name="reported-bug" value="reproduced" />
      <property name="axis" value="paddle" />
    </properties>
    <testcase classname="issue.repro" name="1.6.1 CPU" time="0.364" />
    <testcase classname="issue.repro" name="1.7.2 CPU" time="0.357">
      <system-out>error (IndexError)
repro.py:6: out = fluid.layers.prelu(x, mode="element", param_attr=slope)
IndexError: tuple index out of range</system-out>
    </testcase>
    <testcase classname="issue.repro" name="1.7.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
  </testsuite>
  <testsuite name="numbers" tests="3" failures="0" errors="0" skipped="1">
    <properties>
      <property name="verdict" value="fixed" />
      <property name="summary" value="Fixed after 1.6.1 and by 1.7.2: it fails on 1.6.1, then passes on 1.7.2." />
      <property name="reported-bug" value="reproduced" />
      <property name="axis" value="paddle" />
    </properties>
    <testcase classname="numbers.repro" name="1.6.1 CPU" time="0.304">
      <system-out>wrong-result (AssertionError)
repro.py:17: np.testing.assert_allclose(got, np.mod(a, b))
AssertionError: Not equal to tolerance rtol=1e-07, atol=0 Mismatched elements: 1 / 2 (50%) Max absolute difference: 2. Max relative difference: 4. x: array([-1.5, 0.5], dtype=float32) y: array([0.5, 0.5], dtype=float32)</system-out>
    </testcase>
    <testcase classname="numbers.repro" name="1.7.2 CPU" time="0.534" />
    <testcase classname="numbers.repro" name="1.7.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
  </testsuite>
</testsuites>
<!-- paddle-matrix checksum CHECKSUM -->
