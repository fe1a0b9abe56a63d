<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="paddle-matrix" tests="12" failures="0" errors="0">
  <testsuite name="added-lines" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="fails-everywhere" />
      <property name="summary" value="It fails in 2 different ways in every environment that gave an answer (2.6.2 and 3.3.1). The fault may be in the script or in Paddle." />
      <property name="reported-bug" value="reproduced" />
    </properties>
    <testcase classname="added-lines.repro" name="2.6.2 CPU" time="1.270">
      <system-out>error (ValueError in matmul at matmul_kernel_impl.h:329)
repro.py:6: print(paddle.matmul(x,x))
ValueError: Input(Y) has error dim. Y'dims[0] must be equal to 3, but received Y'dims[0] is 2. [Hint: Expected y_dims[y_ndim - 2] == K, but received y_dims[y_ndim - 2]:2 != K:3.]</system-out>
    </testcase>
    <testcase classname="added-lines.repro" name="3.3.1 CPU" time="1.319">
      <system-out>error (ValueError in matmul at binary.cc:3087)
repro.py:6: print(paddle.matmul(x,x))
ValueError: In operator matmul, the [1] dimension of Input(X) must be equal to the [0] dimension of Input(Y). But receiving the [1]dimension of Input(X) is [3], and the [0] dimension of Input(Y) is [2]. [Hint: Expected K_lhs == K_rhs, but received K_lhs:3 != K_rhs:2.]</system-out>
    </testcase>
  </testsuite>
  <testsuite name="chinese" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="changed" />
      <property name="summary" value="What it prints differs between 2.6.2 and 3.3.1. The runs do not show which output is right." />
      <property name="reported-bug" value="reproduced" />
      <property name="axis" value="paddle" />
    </properties>
    <testcase classname="chinese.repro" name="2.6.2 CPU" time="1.419" />
    <testcase classname="chinese.repro" name="3.3.1 CPU" time="1.687" />
    <system-out>repro.py:2: print(paddle.round(paddle.to_tensor([0.5, 2.5])).tolist())
  2.6.2 (CPU)   | 3.3.1 (CPU)
 ---------------+---------------
  [1.0, 3.0]    | [0.0, 2.0]
  2 of 2 values changed, the first from 1 to 0</system-out>
  </testsuite>
  <testsuite name="english" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="changed" />
      <property name="summary" value="What it prints differs between 2.6.2 and 3.3.1. The runs do not show which output is right." />
      <property name="reported-bug" value="reproduced" />
      <property name="axis" value="paddle" />
    </properties>
    <testcase classname="english.repro" name="2.6.2 CPU" time="1.440" />
    <testcase classname="english.repro" name="3.3.1 CPU" time="1.436" />
    <system-out>repro.py:5: print(float(paddle.nn.functional.cross_entropy(logits, labels)))
  2.6.2 (CPU)         | 3.3.1 (CPU)
 ---------------------+---------------------
  0.40760597586631775 | 0.20380298793315887
  the value changed from 0.407605976 to 0.203802988</system-out>
  </testsuite>
  <testsuite name="gpu" tests="2" failures="0" errors="0" skipped="2">
    <properties>
      <property name="verdict" value="inconclusive" />
      <property name="summary" value="The reported bug was not checked. It passes in every environment that ran (2.6.2 and 3.3.1). The output is the same." />
      <property name="reported-bug" value="not-checked" />
    </properties>
    <testcase classname="gpu.repro" name="2.6.2 CPU" time="1.284">
      <skipped message="The reported bug was not checked.">pass</skipped>
    </testcase>
    <testcase classname="gpu.repro" name="3.3.1 CPU" time="1.055">
      <skipped message="The reported bug was not checked.">pass</skipped>
    </testcase>
  </testsuite>
  <testsuite name="missing-file" tests="2" failures="0" errors="0" skipped="2">
    <properties>
      <property name="verdict" value="fails-everywhere" />
      <property name="summary" value="It fails in every environment that gave an answer (2.6.2 and 3.3.1). The fault may be in the script or in Paddle." />
      <property name="reported-bug" value="not-checked" />
    </properties>
    <testcase classname="missing-file.repro" name="2.6.2 CPU" time="1.255">
      <skipped message="The reported bug was not checked.">error (FileNotFoundError)
repro.py:3: print(paddle.to_tensor(np.load("weights.npy")).sum())
FileNotFoundError: [Errno 2] No such file or directory: 'weights.npy'</skipped>
    </testcase>
    <testcase classname="missing-file.repro" name="3.3.1 CPU" time="1.274">
      <skipped message="The reported bug was not checked.">error (FileNotFoundError)
repro.py:3: print(paddle.to_tensor(np.load("weights.npy")).sum())
FileNotFoundError: [Errno 2] No such file or directory: 'weights.npy'</skipped>
    </testcase>
  </testsuite>
  <testsuite name="not-reproduced" tests="2" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="passes" />
      <property name="summary" value="It passes in every environment that ran (2.6.2 and 3.3.1). The output is the same." />
      <property name="reported-bug" value="not-reproduced" />
    </properties>
    <testcase classname="not-reproduced.repro" name="2.6.2 CPU" time="1.634" />
    <testcase classname="not-reproduced.repro" name="3.3.1 CPU" time="1.541" />
  </testsuite>
</testsuites>
<!-- paddle-matrix checksum CHECKSUM -->
