<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="paddle-matrix" tests="36" failures="2" errors="0">
  <testsuite name="changed_output" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="changed" />
      <property name="summary" value="What it prints differs between 2.6.2 and 3.3.1. The runs do not show which output is right." />
      <property name="axis" value="paddle" />
    </properties>
    <testcase classname="changed_output.repro" name="2.6.2 CPU" time="1.929" />
    <testcase classname="changed_output.repro" name="3.3.1 CPU" time="1.617" />
    <system-out>changed_output.py:6: print(f"损失 | loss {float(loss):.4f}")
  2.6.2 (CPU)      | 3.3.1 (CPU)
 ------------------+------------------
  损失 | loss 0.4076 | 损失 | loss 0.2038
  the value changed from 0.4076 to 0.2038</system-out>
  </testsuite>
  <testsuite name="crash" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="regressed" />
      <property name="summary" value="Regressed after 2.6.2 and by 3.3.1: it passes on 2.6.2, then fails on 3.3.1." />
      <property name="axis" value="paddle" />
    </properties>
    <testcase classname="crash.repro" name="2.6.2 CPU" time="1.904" />
    <testcase classname="crash.repro" name="3.3.1 CPU" time="1.213">
      <system-out>crash (SIGSEGV in code outside Paddle)
crash.py:6: ctypes.string_at(0)
SIGSEGV</system-out>
    </testcase>
  </testsuite>
  <testsuite name="crash_at_exit" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="fails-everywhere" />
      <property name="summary" value="It fails in every environment that gave an answer (2.6.2 and 3.3.1). The fault may be in the script or in Paddle." />
    </properties>
    <testcase classname="crash_at_exit.repro" name="2.6.2 CPU" time="0.016">
      <system-out>crash (SIGABRT)
SIGABRT: It died while exiting, after a good run.</system-out>
    </testcase>
    <testcase classname="crash_at_exit.repro" name="3.3.1 CPU" time="0.010">
      <system-out>crash (SIGABRT)
SIGABRT: It died while exiting, after a good run.</system-out>
    </testcase>
  </testsuite>
  <testsuite name="fails_everywhere" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="fails-everywhere" />
      <property name="summary" value="It fails in 2 different ways in every environment that gave an answer (2.6.2 and 3.3.1). The fault may be in the script or in Paddle." />
    </properties>
    <testcase classname="fails_everywhere.repro" name="2.6.2 CPU" time="1.185">
      <system-out>error (ValueError in matmul at matmul_kernel_impl.h:329)
fails_everywhere.py:3: paddle.matmul(paddle.ones([2, 3]), paddle.ones([4, 5]))
ValueError: Input(Y) has error dim. Y'dims[0] must be equal to 3, but received Y'dims[0] is 4. [Hint: Expected y_dims[y_ndim - 2] == K, but received y_dims[y_ndim - 2]:4 != K:3.]</system-out>
    </testcase>
    <testcase classname="fails_everywhere.repro" name="3.3.1 CPU" time="1.321">
      <system-out>error (ValueError in matmul at binary.cc:3087)
fails_everywhere.py:3: paddle.matmul(paddle.ones([2, 3]), paddle.ones([4, 5]))
ValueError: In operator matmul, the [1] dimension of Input(X) must be equal to the [0] dimension of Input(Y). But receiving the [1]dimension of Input(X) is [3], and the [0] dimension of Input(Y) is [4]. [Hint: Expected K_lhs == K_rhs, but received K_lhs:3 != K_rhs:4.]</system-out>
    </testcase>
  </testsuite>
  <testsuite name="fixed" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="fixed" />
      <property name="summary" value="Fixed after 2.6.2 and by 3.3.1: it fails on 2.6.2, then passes on 3.3.1." />
      <property name="axis" value="paddle" />
    </properties>
    <testcase classname="fixed.repro" name="2.6.2 CPU" time="1.074">
      <system-out>wrong-result (AssertionError)
fixed.py:4: assert rounded == [0.0, 2.0], rounded
AssertionError: [1.0, 3.0]</system-out>
    </testcase>
    <testcase classname="fixed.repro" name="3.3.1 CPU" time="1.416" />
  </testsuite>
  <testsuite name="flaky" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="flaky" />
      <property name="summary" value="Repeated runs disagree on 2.6.2 CPU: pass 1 of 2 and wrong-result 1 of 2. They also disagree in 1 other environment." />
    </properties>
    <testcase classname="flaky.repro" name="2.6.2 CPU" time="0.024">
      <system-out>wrong-result (AssertionError)
flaky.py:3: assert random.random() &lt; 0.5
AssertionError</system-out>
    </testcase>
    <testcase classname="flaky.repro" name="3.3.1 CPU" time="0.027">
      <system-out>wrong-result (AssertionError)
flaky.py:3: assert random.random() &lt; 0.5
AssertionError</system-out>
    </testcase>
  </testsuite>
  <testsuite name="gpu-bug" tests="3" failures="0" errors="0" skipped="3">
    <properties>
      <property name="verdict" value="inconclusive" />
      <property name="summary" value="The reported bug was not checked. It passes in every environment that ran (2.6.2 and 3.3.1; nothing ran on a GPU). The output is the same." />
      <property name="reported-bug" value="not-checked" />
    </properties>
    <testcase classname="gpu-bug.repro" name="2.6.2 CPU" time="1.136">
      <skipped message="The reported bug was not checked.">pass</skipped>
    </testcase>
    <testcase classname="gpu-bug.repro" name="3.3.1 CPU" time="1.081">
      <skipped message="The reported bug was not checked.">pass</skipped>
    </testcase>
    <testcase classname="gpu-bug.repro" name="2.6.2 cuDNN 8.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Use a machine that has one, or run only on the CPU with `--device cpu`." />
    </testcase>
  </testsuite>
  <testsuite name="ignored-rows" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="regressed" />
      <property name="summary" value="Regressed after 2.6.2 and by 3.3.1: it passes on 2.6.2, then fails on 3.3.1." />
      <property name="reported-bug" value="reproduced" />
      <property name="axis" value="paddle" />
    </properties>
    <testcase classname="ignored-rows.repro" name="2.6.2 CPU" time="1.105" />
    <testcase classname="ignored-rows.repro" name="3.3.1 CPU" time="1.117">
      <system-out>wrong-result (AssertionError)
repro.py:14: assert abs(loss - 0.4076) &lt; 1e-3, f"the loss is {loss:.4f}"
AssertionError: the loss is 0.2038</system-out>
    </testcase>
  </testsuite>
  <testsuite name="ignored-rows/workaround" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="passes" />
      <property name="summary" value="It passes in every environment that ran (2.6.2 and 3.3.1)." />
      <property name="reported-bug" value="reproduced" />
    </properties>
    <testcase classname="ignored-rows.workaround" name="2.6.2 CPU" time="1.127" />
    <testcase classname="ignored-rows.workaround" name="3.3.1 CPU" time="1.338" />
  </testsuite>
  <testsuite name="missing_module" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="fails-everywhere" />
      <property name="summary" value="Paddle is not at fault: on 2.6.2 and 3.3.1 (CPU) it imports a_module_that_is_not_installed, which is not installed. Add the package to `dependencies` in its header, or put the module beside it." />
    </properties>
    <testcase classname="missing_module.repro" name="2.6.2 CPU" time="0.026">
      <system-out>error (ModuleNotFoundError)
missing_module.py:1: import a_module_that_is_not_installed
ModuleNotFoundError: No module named 'a_module_that_is_not_installed'</system-out>
    </testcase>
    <testcase classname="missing_module.repro" name="3.3.1 CPU" time="0.024">
      <system-out>error (ModuleNotFoundError)
missing_module.py:1: import a_module_that_is_not_installed
ModuleNotFoundError: No module named 'a_module_that_is_not_installed'</system-out>
    </testcase>
  </testsuite>
  <testsuite name="never_called" tests="2" failures="0" errors="0" skipped="2">
    <properties>
      <property name="verdict" value="inconclusive" />
      <property name="summary" value="It defines main but never calls that, so passing on 2.6.2 and 3.3.1 proves little. Add the call, or `unittest.main()`." />
    </properties>
    <testcase classname="never_called.repro" name="2.6.2 CPU" time="0.021">
      <skipped message="It defines code that it never calls.">pass</skipped>
    </testcase>
    <testcase classname="never_called.repro" name="3.3.1 CPU" time="0.035">
      <skipped message="It defines code that it never calls.">pass</skipped>
    </testcase>
  </testsuite>
  <testsuite name="new_api" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="api-change" />
      <property name="summary" value="It passes on 3.3.1, and uses an API that is not in 2.6.2." />
    </properties>
    <testcase classname="new_api.repro" name="2.6.2 CPU" time="1.125">
      <system-out>incompatible (AttributeError)
new_api.py:3: print(paddle.isin(paddle.to_tensor([1, 2]), paddle.to_tensor([2])).tolist())
AttributeError: module 'paddle' has no attribute 'isin'</system-out>
    </testcase>
    <testcase classname="new_api.repro" name="3.3.1 CPU" time="1.248" />
  </testsuite>
  <testsuite name="passes" tests="3" failures="0" errors="0" skipped="1">
    <properties>
      <property name="verdict" value="passes" />
      <property name="summary" value="It passes in every environment that ran (2.6.2 and 3.3.1; nothing ran on a GPU). The output is the same." />
    </properties>
    <testcase classname="passes.repro" name="2.6.2 CPU" time="1.062" />
    <testcase classname="passes.repro" name="3.3.1 CPU" time="1.110" />
    <testcase classname="passes.repro" name="2.6.2 cuDNN 8.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Use a machine that has one, or run only on the CPU with `--device cpu`." />
    </testcase>
  </testsuite>
  <testsuite name="removed_api" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="inconclusive" />
      <property name="summary" value="Every release that ran lacks an API that the script uses (No module named 'paddle.fluid'). Check it for a typo, or try other releases." />
    </properties>
    <testcase classname="removed_api.repro" name="2.6.2 CPU" time="1.021">
      <system-out>incompatible (ModuleNotFoundError)
removed_api.py:1: import paddle.fluid as fluid
ModuleNotFoundError: No module named 'paddle.fluid'</system-out>
    </testcase>
    <testcase classname="removed_api.repro" name="3.3.1 CPU" time="1.411">
      <system-out>incompatible (ModuleNotFoundError)
removed_api.py:1: import paddle.fluid as fluid
ModuleNotFoundError: No module named 'paddle.fluid'</system-out>
    </testcase>
  </testsuite>
  <testsuite name="timeout" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="fails-everywhere" />
      <property name="summary" value="It fails in every environment that gave an answer (2.6.2 and 3.3.1). The fault may be in the script or in Paddle." />
    </properties>
    <testcase classname="timeout.repro" name="2.6.2 CPU" time="2.018">
      <system-out>timeout
timeout.py:7: time.sleep(60)
It did not finish within 2 s.
main thread: timeout.py:7 in &lt;module&gt;</system-out>
    </testcase>
    <testcase classname="timeout.repro" name="3.3.1 CPU" time="2.014">
      <system-out>timeout
timeout.py:7: time.sleep(60)
It did not finish within 2 s.
main thread: timeout.py:7 in &lt;module&gt;</system-out>
    </testcase>
  </testsuite>
  <testsuite name="training_curve" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="changed" />
      <property name="summary" value="What it prints differs between 2.6.2 and 3.3.1. The runs do not show which output is right." />
      <property name="axis" value="paddle" />
    </properties>
    <testcase classname="training_curve.repro" name="2.6.2 CPU" time="1.501" />
    <testcase classname="training_curve.repro" name="3.3.1 CPU" time="1.412" />
    <system-out>training_curve.py:13: print(f"step {step} loss {float(loss):.4f}")
  2.6.2 (CPU)        | 3.3.1 (CPU)
 --------------------+--------------------
  step 4 loss 0.1973 | step 4 loss 0.0987
  loss first differs at step 4 (0.1973 against 0.0987), by more than rounding; the last of 12
  values is 0.0996 against 0.0671 (-32.6%)</system-out>
  </testsuite>
  <testsuite name="unexpected" tests="2" failures="2" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="changed" />
      <property name="summary" value="What it prints differs between 2.6.2 and 3.3.1. The runs do not show which output is right." />
      <property name="reported-bug" value="not-reproduced" />
      <property name="axis" value="paddle" />
    </properties>
    <testcase classname="unexpected.repro" name="2.6.2 CPU" time="1.488">
      <failure type="pass" message="expected error (ValueError), got pass">pass</failure>
    </testcase>
    <testcase classname="unexpected.repro" name="3.3.1 CPU" time="1.415">
      <failure type="unexpected" message="expected it to print &quot;rounded 3.0&quot;, got output that ends in &quot;rounded 2.0&quot;">expected it to print "rounded 3.0", got output that ends in "rounded 2.0"</failure>
    </testcase>
    <system-out>unexpected.py:10: print("rounded", float(paddle.round(paddle.to_tensor(2.5))))
  2.6.2 (CPU)   | 3.3.1 (CPU)
 ---------------+---------------
  rounded 3.0   | rounded 2.0
  the value changed from 3 to 2</system-out>
  </testsuite>
</testsuites>
<!-- paddle-matrix checksum CHECKSUM -->
