<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="paddle-matrix" tests="21" failures="0" errors="0">
  <testsuite name="comes_and_goes" tests="7" failures="0" errors="0" skipped="7">
    <properties>
      <property name="verdict" value="inconclusive" />
      <property name="summary" value="The script or its files have changed since it ran. Run it again." />
    </properties>
    <testcase classname="comes_and_goes.repro" name="1.6.1 CPU" time="0.344">
      <skipped message="The script has changed since it ran." />
    </testcase>
    <testcase classname="comes_and_goes.repro" name="1.7.2 CPU" time="1.078">
      <skipped message="The script has changed since it ran." />
    </testcase>
    <testcase classname="comes_and_goes.repro" name="2.4.2 CPU" time="2.341">
      <skipped message="The script has changed since it ran." />
    </testcase>
    <testcase classname="comes_and_goes.repro" name="2.6.2 CPU" time="1.628">
      <skipped message="The script has changed since it ran." />
    </testcase>
    <testcase classname="comes_and_goes.repro" name="3.0.0 CPU" time="2.361">
      <skipped message="The script has changed since it ran." />
    </testcase>
    <testcase classname="comes_and_goes.repro" name="3.3.0 CPU" time="1.914">
      <skipped message="The script has changed since it ran." />
    </testcase>
    <testcase classname="comes_and_goes.repro" name="3.3.1 CPU" time="1.534">
      <skipped message="The script has changed since it ran." />
    </testcase>
  </testsuite>
  <testsuite name="rounding" tests="7" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="fixed" />
      <property name="summary" value="Fixed after 3.0.0 and by 3.3.0: it fails on 2.4.2, 2.6.2 and 3.0.0, then passes on 3.3.0 and 3.3.1." />
      <property name="axis" value="paddle" />
    </properties>
    <testcase classname="rounding.repro" name="1.6.1 CPU" time="0.200">
      <system-out>incompatible (AttributeError)
rounding.py:3: rounded = paddle.round(paddle.to_tensor([0.5, 2.5])).tolist()
AttributeError: module 'paddle' has no attribute 'round'</system-out>
    </testcase>
    <testcase classname="rounding.repro" name="1.7.2 CPU" time="0.777">
      <system-out>incompatible (AttributeError)
rounding.py:3: rounded = paddle.round(paddle.to_tensor([0.5, 2.5])).tolist()
AttributeError: module 'paddle' has no attribute 'round'</system-out>
    </testcase>
    <testcase classname="rounding.repro" name="2.4.2 CPU" time="1.406">
      <system-out>wrong-result (AssertionError)
rounding.py:4: assert rounded == [0.0, 2.0], rounded
AssertionError: [1.0, 3.0]</system-out>
    </testcase>
    <testcase classname="rounding.repro" name="2.6.2 CPU" time="1.326">
      <system-out>wrong-result (AssertionError)
rounding.py:4: assert rounded == [0.0, 2.0], rounded
AssertionError: [1.0, 3.0]</system-out>
    </testcase>
    <testcase classname="rounding.repro" name="3.0.0 CPU" time="1.317">
      <system-out>wrong-result (AssertionError)
rounding.py:4: assert rounded == [0.0, 2.0], rounded
AssertionError: [1.0, 3.0]</system-out>
    </testcase>
    <testcase classname="rounding.repro" name="3.3.0 CPU" time="1.390" />
    <testcase classname="rounding.repro" name="3.3.1 CPU" time="1.682" />
  </testsuite>
  <testsuite name="static_graph" tests="7" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="api-change" />
      <property name="summary" value="It passes on 1.6.1, 1.7.2 and 2.4.2, and uses an API that is not in 2.6.2, 3.0.0, 3.3.0 and 3.3.1." />
    </properties>
    <testcase classname="static_graph.repro" name="1.6.1 CPU" time="0.432" />
    <testcase classname="static_graph.repro" name="1.7.2 CPU" time="1.169" />
    <testcase classname="static_graph.repro" name="2.4.2 CPU" time="1.231" />
    <testcase classname="static_graph.repro" name="2.6.2 CPU" time="1.055">
      <system-out>incompatible (ModuleNotFoundError)
static_graph.py:2: import paddle.fluid as fluid
ModuleNotFoundError: No module named 'paddle.fluid'</system-out>
    </testcase>
    <testcase classname="static_graph.repro" name="3.0.0 CPU" time="1.204">
      <system-out>incompatible (ModuleNotFoundError)
static_graph.py:2: import paddle.fluid as fluid
ModuleNotFoundError: No module named 'paddle.fluid'</system-out>
    </testcase>
    <testcase classname="static_graph.repro" name="3.3.0 CPU" time="1.339">
      <system-out>incompatible (ModuleNotFoundError)
static_graph.py:2: import paddle.fluid as fluid
ModuleNotFoundError: No module named 'paddle.fluid'</system-out>
    </testcase>
    <testcase classname="static_graph.repro" name="3.3.1 CPU" time="1.155">
      <system-out>incompatible (ModuleNotFoundError)
static_graph.py:2: import paddle.fluid as fluid
ModuleNotFoundError: No module named 'paddle.fluid'</system-out>
    </testcase>
  </testsuite>
</testsuites>
<!-- paddle-matrix checksum CHECKSUM -->
