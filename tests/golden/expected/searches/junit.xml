<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="paddle-matrix" tests="6" failures="0" errors="0">
  <testsuite name="fixed" tests="4" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="fixed" />
      <property name="summary" value="Fixed after 3.0.0 and by 3.3.0: it fails on 2.6.2 and 3.0.0, then passes on 3.3.0 and 3.3.1." />
      <property name="axis" value="paddle" />
    </properties>
    <testcase classname="fixed.repro" name="2.6.2 CPU" time="2.540">
      <system-out>wrong-result (AssertionError)
fixed.py:4: assert rounded == [0.0, 2.0], rounded
AssertionError: [1.0, 3.0]</system-out>
    </testcase>
    <testcase classname="fixed.repro" name="3.0.0 CPU" time="2.924">
      <system-out>wrong-result (AssertionError)
fixed.py:4: assert rounded == [0.0, 2.0], rounded
AssertionError: [1.0, 3.0]</system-out>
    </testcase>
    <testcase classname="fixed.repro" name="3.3.0 CPU" time="2.729" />
    <testcase classname="fixed.repro" name="3.3.1 CPU" time="2.891" />
  </testsuite>
  <testsuite name="long_script" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="regressed" />
      <property name="summary" value="Regressed after 2.6.2 and by 3.3.1: it passes on 2.6.2, then fails on 3.3.1." />
      <property name="axis" value="paddle" />
    </properties>
    <testcase classname="long_script.repro" name="2.6.2 CPU" time="4.693" />
    <testcase classname="long_script.repro" name="3.3.1 CPU" time="4.471">
      <system-out>wrong-result (AssertionError)
long_script.py:11: assert abs(float(loss) - 0.4076) &lt; 1e-3, float(loss)
AssertionError: 0.20380298793315887</system-out>
    </testcase>
  </testsuite>
</testsuites>
<!-- paddle-matrix checksum CHECKSUM -->
