<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="paddle-matrix" tests="17" failures="0" errors="0">
  <testsuite name="added-lines" tests="1" failures="0" errors="0" skipped="1">
    <properties>
      <property name="verdict" value="fails-everywhere" />
      <property name="summary" value="It fails in every environment that gave an answer (3.3.1). The fault may be in the script or in Paddle." />
      <property name="reported-bug" value="not-checked" />
    </properties>
    <testcase classname="added-lines.repro" name="3.3.1 CPU, NumPy 2.2.6" time="1.644">
      <skipped message="The reported bug was not checked.">error (ValueError in matmul at binary.cc:3087)
repro.py:6: print(paddle.matmul(x,x))
ValueError: In operator matmul, the [1] dimension of Input(X) must be equal to the [0] dimension of Input(Y). But receiving the [1]dimension of Input(X) is [3], and the [0] dimension of Input(Y) is [2]. [Hint: Expected K_lhs == K_rhs, but received K_lhs:3 != K_rhs:2.]</skipped>
    </testcase>
  </testsuite>
  <testsuite name="chinese" tests="5" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="changed" />
      <property name="summary" value="What it prints differs between 3.0.0 and 3.3.0: one way on 2.6.2 (CPU, NumPy 2.1.1); 3.0.0 (CPU, NumPy 2.2.4), and another on 3.3.0 (CPU, NumPy 2.2.4); 3.3.0 and 3.3.1 (CPU, NumPy 2.2.6). The runs do not show which output is right." />
      <property name="reported-bug" value="reproduced" />
      <property name="axis" value="paddle" />
    </properties>
    <testcase classname="chinese.repro" name="2.6.2 CPU, NumPy 2.1.1" time="3.343" />
    <testcase classname="chinese.repro" name="3.0.0 CPU, NumPy 2.2.4" time="2.758" />
    <testcase classname="chinese.repro" name="3.3.0 CPU, NumPy 2.2.4" time="2.330" />
    <testcase classname="chinese.repro" name="3.3.0 CPU, NumPy 2.2.6" time="1.570" />
    <testcase classname="chinese.repro" name="3.3.1 CPU, NumPy 2.2.6" time="3.376" />
    <system-out>repro.py:2: print(paddle.round(paddle.to_tensor([0.5, 2.5])).tolist())
  2.6.2 (CPU, NumPy 2.1.1); 3.0.0 (CPU, NumPy   | 3.3.0 (CPU, NumPy 2.2.4); 3.3.0 and 3.3.1
  2.2.4)                                        | (CPU, NumPy 2.2.6)
 -----------------------------------------------+---------------------------------------------
  [1.0, 3.0]                                    | [0.0, 2.0]
  2 of 2 values changed, the first from 1 to 0</system-out>
  </testsuite>
  <testsuite name="english" tests="4" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="changed" />
      <property name="summary" value="What it prints differs between 2.6.2 and 3.0.0: one way on 2.6.2 (CPU, NumPy 2.1.1), and another on 3.0.0 (CPU, NumPy 2.1.1; CPU, NumPy 2.2.4); 3.3.1 (CPU, NumPy 2.2.6). The runs do not show which output is right." />
      <property name="reported-bug" value="reproduced" />
      <property name="axis" value="paddle" />
    </properties>
    <testcase classname="english.repro" name="2.6.2 CPU, NumPy 2.1.1" time="1.400" />
    <testcase classname="english.repro" name="3.0.0 CPU, NumPy 2.1.1" time="1.754" />
    <testcase classname="english.repro" name="3.0.0 CPU, NumPy 2.2.4" time="1.318" />
    <testcase classname="english.repro" name="3.3.1 CPU, NumPy 2.2.6" time="1.430" />
    <system-out>repro.py:5: print(float(paddle.nn.functional.cross_entropy(logits, labels)))
  2.6.2 (CPU, NumPy 2.1.1)   | 3.0.0 (CPU, NumPy 2.1.1; CPU, NumPy 2.2.4);
                             | 3.3.1 (CPU, NumPy 2.2.6)
 ----------------------------+-----------------------------------------------
  0.40760597586631775        | 0.20380298793315887
  the value changed from 0.407605976 to 0.203802988</system-out>
  </testsuite>
  <testsuite name="missing-file" tests="1" failures="0" errors="0" skipped="1">
    <properties>
      <property name="verdict" value="fails-everywhere" />
      <property name="summary" value="It fails in every environment that gave an answer (3.3.1). The fault may be in the script or in Paddle." />
      <property name="reported-bug" value="not-checked" />
    </properties>
    <testcase classname="missing-file.repro" name="3.3.1 CPU, NumPy 2.2.6" time="1.352">
      <skipped message="The reported bug was not checked.">error (FileNotFoundError)
repro.py:3: print(paddle.to_tensor(np.load("weights.npy")).sum())
FileNotFoundError: [Errno 2] No such file or directory: 'weights.npy'</skipped>
    </testcase>
  </testsuite>
  <testsuite name="not-reproduced" tests="1" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="passes" />
      <property name="summary" value="It passes in every environment that ran (3.3.1)." />
      <property name="reported-bug" value="not-reproduced" />
    </properties>
    <testcase classname="not-reproduced.repro" name="3.3.1 CPU, NumPy 2.2.6" time="2.129" />
  </testsuite>
  <testsuite name="numpy" tests="5" failures="0" errors="0" skipped="0">
    <properties>
      <property name="verdict" value="environment" />
      <property name="summary" value="It depends on NumPy: on 3.3.1 it fails with NumPy 1.26.4 and passes with NumPy 2.0.0, 2.0.2, 2.1.3 and 2.2.6." />
      <property name="reported-bug" value="reproduced" />
      <property name="axis" value="numpy" />
    </properties>
    <testcase classname="numpy.repro" name="3.3.1 CPU, NumPy 1.26.4" time="1.763">
      <system-out>error (AttributeError)
repro.py:3: print(paddle.to_tensor(np.concat([[1], [2]])).tolist())
AttributeError: module 'numpy' has no attribute 'concat'</system-out>
    </testcase>
    <testcase classname="numpy.repro" name="3.3.1 CPU, NumPy 2.0.0" time="1.176" />
    <testcase classname="numpy.repro" name="3.3.1 CPU, NumPy 2.0.2" time="1.236" />
    <testcase classname="numpy.repro" name="3.3.1 CPU, NumPy 2.1.3" time="1.186" />
    <testcase classname="numpy.repro" name="3.3.1 CPU, NumPy 2.2.6" time="1.843" />
  </testsuite>
</testsuites>
<!-- paddle-matrix checksum CHECKSUM -->
