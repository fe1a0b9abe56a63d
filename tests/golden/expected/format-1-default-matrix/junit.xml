<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="paddle-matrix" tests="117" failures="0" errors="0">
  <testsuite name="arcface-gather-shape" tests="9" failures="0" errors="0" skipped="7">
    <properties>
      <property name="verdict" value="fails-everywhere" />
      <property name="summary" value="It fails in every environment that gave an answer (1.6.1 and 1.7.2; nothing ran on a GPU). The fault may be in the script or in Paddle." />
      <property name="reported-bug" value="reproduced" />
    </properties>
    <testcase classname="arcface-gather-shape.repro" name="1.5.2 CPU" time="0.000">
      <skipped message="Cannot get paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl: the mirror does not have it; the package index does not have it. Put that file in the folder or at the URL that PADDLE_MATRIX_MIRROR names." />
    </testcase>
    <testcase classname="arcface-gather-shape.repro" name="1.6.1 CPU" time="0.176">
      <system-out>error (EnforceNotMet in elementwise_mul at elementwise_op_function.h:79)
repro.py:32: feed={"cosine": cosines, "label": labels}, fetch_list=[logits]
EnforceNotMet: broadcast dimension mismatch. Operands could not be broadcast together with the shape of X = [8, 5] and the shape of Y = [40, 5]. Received [8] in X is not equal to [40] in Y</system-out>
    </testcase>
    <testcase classname="arcface-gather-shape.repro" name="1.7.2 CPU" time="0.580">
      <system-out>error (EnforceNotMet in elementwise_mul at elementwise_op_function.h:145)
repro.py:32: feed={"cosine": cosines, "label": labels}, fetch_list=[logits]
EnforceNotMet: broadcast dimension mismatch. Operands could not be broadcast together with the shape of X = [8, 5] and the shape of Y = [40, 5]. Received [8] in X is not equal to [40] in Y</system-out>
    </testcase>
    <testcase classname="arcface-gather-shape.repro" name="1.5.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="arcface-gather-shape.repro" name="1.6.1 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="arcface-gather-shape.repro" name="1.7.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="arcface-gather-shape.repro" name="1.5.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="arcface-gather-shape.repro" name="1.6.1 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="arcface-gather-shape.repro" name="1.7.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
  </testsuite>
  <testsuite name="arcface-gather-shape/workaround" tests="9" failures="0" errors="0" skipped="7">
    <properties>
      <property name="verdict" value="passes" />
      <property name="summary" value="It passes in every environment that ran (1.6.1 and 1.7.2; nothing ran on a GPU)." />
      <property name="reported-bug" value="reproduced" />
    </properties>
    <testcase classname="arcface-gather-shape.workaround" name="1.5.2 CPU" time="0.000">
      <skipped message="Cannot get paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl: the mirror does not have it; the package index does not have it. Put that file in the folder or at the URL that PADDLE_MATRIX_MIRROR names." />
    </testcase>
    <testcase classname="arcface-gather-shape.workaround" name="1.6.1 CPU" time="0.200" />
    <testcase classname="arcface-gather-shape.workaround" name="1.7.2 CPU" time="0.465" />
    <testcase classname="arcface-gather-shape.workaround" name="1.5.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="arcface-gather-shape.workaround" name="1.6.1 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="arcface-gather-shape.workaround" name="1.7.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="arcface-gather-shape.workaround" name="1.5.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="arcface-gather-shape.workaround" name="1.6.1 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="arcface-gather-shape.workaround" name="1.7.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
  </testsuite>
  <testsuite name="batch-norm-backward" tests="9" failures="0" errors="0" skipped="7">
    <properties>
      <property name="verdict" value="fails-everywhere" />
      <property name="summary" value="It fails in every environment that gave an answer (1.6.1 and 1.7.2; nothing ran on a GPU). The fault may be in the script or in Paddle." />
      <property name="reported-bug" value="reproduced" />
    </properties>
    <testcase classname="batch-norm-backward.repro" name="1.5.2 CPU" time="0.000">
      <skipped message="Cannot get paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl: the mirror does not have it; the package index does not have it. Put that file in the folder or at the URL that PADDLE_MATRIX_MIRROR names." />
    </testcase>
    <testcase classname="batch-norm-backward.repro" name="1.6.1 CPU" time="0.591">
      <system-out>error (EnforceNotMet in batch_norm_grad at batch_norm_op.cc:381)
repro.py:45: reduce_sum(y).backward()
EnforceNotMet: (no message)</system-out>
    </testcase>
    <testcase classname="batch-norm-backward.repro" name="1.7.2 CPU" time="3.525">
      <system-out>error (EnforceNotMet in batch_norm_grad at batch_norm_op.cc:445)
repro.py:45: reduce_sum(y).backward()
EnforceNotMet: (no message)</system-out>
    </testcase>
    <testcase classname="batch-norm-backward.repro" name="1.5.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-backward.repro" name="1.6.1 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-backward.repro" name="1.7.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-backward.repro" name="1.5.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-backward.repro" name="1.6.1 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-backward.repro" name="1.7.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
  </testsuite>
  <testsuite name="batch-norm-backward/local_response_norm" tests="9" failures="0" errors="0" skipped="7">
    <properties>
      <property name="verdict" value="passes" />
      <property name="summary" value="It passes in every environment that ran (1.6.1 and 1.7.2; nothing ran on a GPU)." />
      <property name="reported-bug" value="reproduced" />
    </properties>
    <testcase classname="batch-norm-backward.local_response_norm" name="1.5.2 CPU" time="0.000">
      <skipped message="Cannot get paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl: the mirror does not have it; the package index does not have it. Put that file in the folder or at the URL that PADDLE_MATRIX_MIRROR names." />
    </testcase>
    <testcase classname="batch-norm-backward.local_response_norm" name="1.6.1 CPU" time="0.171" />
    <testcase classname="batch-norm-backward.local_response_norm" name="1.7.2 CPU" time="0.386" />
    <testcase classname="batch-norm-backward.local_response_norm" name="1.5.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-backward.local_response_norm" name="1.6.1 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-backward.local_response_norm" name="1.7.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-backward.local_response_norm" name="1.5.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-backward.local_response_norm" name="1.6.1 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-backward.local_response_norm" name="1.7.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
  </testsuite>
  <testsuite name="batch-norm-backward/workaround" tests="9" failures="0" errors="0" skipped="7">
    <properties>
      <property name="verdict" value="passes" />
      <property name="summary" value="It passes in every environment that ran (1.6.1 and 1.7.2; nothing ran on a GPU)." />
      <property name="reported-bug" value="reproduced" />
    </properties>
    <testcase classname="batch-norm-backward.workaround" name="1.5.2 CPU" time="0.000">
      <skipped message="Cannot get paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl: the mirror does not have it; the package index does not have it. Put that file in the folder or at the URL that PADDLE_MATRIX_MIRROR names." />
    </testcase>
    <testcase classname="batch-norm-backward.workaround" name="1.6.1 CPU" time="0.169" />
    <testcase classname="batch-norm-backward.workaround" name="1.7.2 CPU" time="0.389" />
    <testcase classname="batch-norm-backward.workaround" name="1.5.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-backward.workaround" name="1.6.1 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-backward.workaround" name="1.7.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-backward.workaround" name="1.5.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-backward.workaround" name="1.6.1 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-backward.workaround" name="1.7.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
  </testsuite>
  <testsuite name="batch-norm-cudnn" tests="9" failures="0" errors="0" skipped="9">
    <properties>
      <property name="verdict" value="inconclusive" />
      <property name="summary" value="The reported bug was not checked. It passes in every environment that ran (1.6.1 and 1.7.2; nothing ran on a GPU)." />
      <property name="reported-bug" value="not-checked" />
    </properties>
    <testcase classname="batch-norm-cudnn.repro" name="1.5.2 CPU" time="0.000">
      <skipped message="Cannot get paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl: the mirror does not have it; the package index does not have it. Put that file in the folder or at the URL that PADDLE_MATRIX_MIRROR names." />
    </testcase>
    <testcase classname="batch-norm-cudnn.repro" name="1.6.1 CPU" time="0.188">
      <skipped message="The reported bug was not checked.">pass</skipped>
    </testcase>
    <testcase classname="batch-norm-cudnn.repro" name="1.7.2 CPU" time="0.601">
      <skipped message="The reported bug was not checked.">pass</skipped>
    </testcase>
    <testcase classname="batch-norm-cudnn.repro" name="1.5.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-cudnn.repro" name="1.6.1 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-cudnn.repro" name="1.7.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-cudnn.repro" name="1.5.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-cudnn.repro" name="1.6.1 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-cudnn.repro" name="1.7.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
  </testsuite>
  <testsuite name="batch-norm-cudnn/workaround" tests="9" failures="0" errors="0" skipped="9">
    <properties>
      <property name="verdict" value="inconclusive" />
      <property name="summary" value="The reported bug was not checked. It passes in every environment that ran (1.6.1 and 1.7.2; nothing ran on a GPU)." />
      <property name="reported-bug" value="not-checked" />
    </properties>
    <testcase classname="batch-norm-cudnn.workaround" name="1.5.2 CPU" time="0.000">
      <skipped message="Cannot get paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl: the mirror does not have it; the package index does not have it. Put that file in the folder or at the URL that PADDLE_MATRIX_MIRROR names." />
    </testcase>
    <testcase classname="batch-norm-cudnn.workaround" name="1.6.1 CPU" time="0.184">
      <skipped message="The reported bug was not checked.">pass</skipped>
    </testcase>
    <testcase classname="batch-norm-cudnn.workaround" name="1.7.2 CPU" time="0.366">
      <skipped message="The reported bug was not checked.">pass</skipped>
    </testcase>
    <testcase classname="batch-norm-cudnn.workaround" name="1.5.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-cudnn.workaround" name="1.6.1 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-cudnn.workaround" name="1.7.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-cudnn.workaround" name="1.5.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-cudnn.workaround" name="1.6.1 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="batch-norm-cudnn.workaround" name="1.7.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
  </testsuite>
  <testsuite name="calc-gradient" tests="9" failures="0" errors="0" skipped="7">
    <properties>
      <property name="verdict" value="passes" />
      <property name="summary" value="It passes in every environment that ran (1.6.1 and 1.7.2; nothing ran on a GPU)." />
    </properties>
    <testcase classname="calc-gradient.repro" name="1.5.2 CPU" time="0.000">
      <skipped message="Cannot get paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl: the mirror does not have it; the package index does not have it. Put that file in the folder or at the URL that PADDLE_MATRIX_MIRROR names." />
    </testcase>
    <testcase classname="calc-gradient.repro" name="1.6.1 CPU" time="0.198" />
    <testcase classname="calc-gradient.repro" name="1.7.2 CPU" time="0.432" />
    <testcase classname="calc-gradient.repro" name="1.5.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="calc-gradient.repro" name="1.6.1 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="calc-gradient.repro" name="1.7.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="calc-gradient.repro" name="1.5.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="calc-gradient.repro" name="1.6.1 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="calc-gradient.repro" name="1.7.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
  </testsuite>
  <testsuite name="calc-gradient/conv2d_slice" tests="9" failures="0" errors="0" skipped="7">
    <properties>
      <property name="verdict" value="passes" />
      <property name="summary" value="It passes in every environment that ran (1.6.1 and 1.7.2; nothing ran on a GPU)." />
    </properties>
    <testcase classname="calc-gradient.conv2d_slice" name="1.5.2 CPU" time="0.000">
      <skipped message="Cannot get paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl: the mirror does not have it; the package index does not have it. Put that file in the folder or at the URL that PADDLE_MATRIX_MIRROR names." />
    </testcase>
    <testcase classname="calc-gradient.conv2d_slice" name="1.6.1 CPU" time="0.198" />
    <testcase classname="calc-gradient.conv2d_slice" name="1.7.2 CPU" time="0.463" />
    <testcase classname="calc-gradient.conv2d_slice" name="1.5.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="calc-gradient.conv2d_slice" name="1.6.1 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="calc-gradient.conv2d_slice" name="1.7.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="calc-gradient.conv2d_slice" name="1.5.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="calc-gradient.conv2d_slice" name="1.6.1 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="calc-gradient.conv2d_slice" name="1.7.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
  </testsuite>
  <testsuite name="calc-gradient/slice" tests="9" failures="0" errors="0" skipped="7">
    <properties>
      <property name="verdict" value="passes" />
      <property name="summary" value="It passes in every environment that ran (1.6.1 and 1.7.2; nothing ran on a GPU)." />
    </properties>
    <testcase classname="calc-gradient.slice" name="1.5.2 CPU" time="0.000">
      <skipped message="Cannot get paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl: the mirror does not have it; the package index does not have it. Put that file in the folder or at the URL that PADDLE_MATRIX_MIRROR names." />
    </testcase>
    <testcase classname="calc-gradient.slice" name="1.6.1 CPU" time="0.195" />
    <testcase classname="calc-gradient.slice" name="1.7.2 CPU" time="0.439" />
    <testcase classname="calc-gradient.slice" name="1.5.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="calc-gradient.slice" name="1.6.1 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="calc-gradient.slice" name="1.7.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="calc-gradient.slice" name="1.5.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="calc-gradient.slice" name="1.6.1 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="calc-gradient.slice" name="1.7.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
  </testsuite>
  <testsuite name="conv2d-reused-layer" tests="9" failures="0" errors="0" skipped="7">
    <properties>
      <property name="verdict" value="fails-everywhere" />
      <property name="summary" value="It fails in every environment that gave an answer (1.6.1 and 1.7.2; nothing ran on a GPU). The fault may be in the script or in Paddle." />
      <property name="reported-bug" value="reproduced" />
    </properties>
    <testcase classname="conv2d-reused-layer.repro" name="1.5.2 CPU" time="0.000">
      <skipped message="Cannot get paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl: the mirror does not have it; the package index does not have it. Put that file in the folder or at the URL that PADDLE_MATRIX_MIRROR names." />
    </testcase>
    <testcase classname="conv2d-reused-layer.repro" name="1.6.1 CPU" time="0.187">
      <system-out>error (EnforceNotMet at conv_op.cc:90)
repro.py:28: return lambda x: norm(conv(x))
EnforceNotMet: The number of input channels should be equal to filter channels * groups. But received: the input channels is [512], the shapeof input is [1, 512, 9, 9], the filter channel is [1024], the shape of filter is [256, 1024, 1, 1],the groups is [1]</system-out>
    </testcase>
    <testcase classname="conv2d-reused-layer.repro" name="1.7.2 CPU" time="2.221">
      <system-out>error (EnforceNotMet in conv2d at conv_op.cc:94)
repro.py:28: return lambda x: norm(conv(x))
EnforceNotMet: The number of input channels should be equal to filter channels * groups for Op(conv). But received: the input's channels is [512], the shape of input is [1, 512, 9, 9], the filter's channel is [1024], the shape of filter is [256, 1024, 1, 1], the groups is [1], the data_format is NCHW. The error may come from wrong data_format setting. [Hint: Expected input_channels == filter_dims[1] * groups, but received input_channels:512 != filter_dims[1] * groups:1024.]</system-out>
    </testcase>
    <testcase classname="conv2d-reused-layer.repro" name="1.5.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="conv2d-reused-layer.repro" name="1.6.1 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="conv2d-reused-layer.repro" name="1.7.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="conv2d-reused-layer.repro" name="1.5.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="conv2d-reused-layer.repro" name="1.6.1 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="conv2d-reused-layer.repro" name="1.7.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
  </testsuite>
  <testsuite name="conv2d-reused-layer/workaround" tests="9" failures="0" errors="0" skipped="7">
    <properties>
      <property name="verdict" value="passes" />
      <property name="summary" value="It passes in every environment that ran (1.6.1 and 1.7.2; nothing ran on a GPU)." />
      <property name="reported-bug" value="reproduced" />
    </properties>
    <testcase classname="conv2d-reused-layer.workaround" name="1.5.2 CPU" time="0.000">
      <skipped message="Cannot get paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl: the mirror does not have it; the package index does not have it. Put that file in the folder or at the URL that PADDLE_MATRIX_MIRROR names." />
    </testcase>
    <testcase classname="conv2d-reused-layer.workaround" name="1.6.1 CPU" time="1.020" />
    <testcase classname="conv2d-reused-layer.workaround" name="1.7.2 CPU" time="1.218" />
    <testcase classname="conv2d-reused-layer.workaround" name="1.5.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="conv2d-reused-layer.workaround" name="1.6.1 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="conv2d-reused-layer.workaround" name="1.7.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="conv2d-reused-layer.workaround" name="1.5.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="conv2d-reused-layer.workaround" name="1.6.1 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="conv2d-reused-layer.workaround" name="1.7.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
  </testsuite>
  <testsuite name="conv2d-reused-layer/workaround_static" tests="9" failures="0" errors="0" skipped="7">
    <properties>
      <property name="verdict" value="passes" />
      <property name="summary" value="It passes in every environment that ran (1.6.1 and 1.7.2; nothing ran on a GPU)." />
      <property name="reported-bug" value="reproduced" />
    </properties>
    <testcase classname="conv2d-reused-layer.workaround_static" name="1.5.2 CPU" time="0.000">
      <skipped message="Cannot get paddlepaddle-1.5.2-cp37-cp37m-linux_x86_64.whl: the mirror does not have it; the package index does not have it. Put that file in the folder or at the URL that PADDLE_MATRIX_MIRROR names." />
    </testcase>
    <testcase classname="conv2d-reused-layer.workaround_static" name="1.6.1 CPU" time="0.810" />
    <testcase classname="conv2d-reused-layer.workaround_static" name="1.7.2 CPU" time="1.149" />
    <testcase classname="conv2d-reused-layer.workaround_static" name="1.5.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="conv2d-reused-layer.workaround_static" name="1.6.1 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="conv2d-reused-layer.workaround_static" name="1.7.2 cuDNN 7.3" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="conv2d-reused-layer.workaround_static" name="1.5.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="conv2d-reused-layer.workaround_static" name="1.6.1 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
    <testcase classname="conv2d-reused-layer.workaround_static" name="1.7.2 cuDNN 7.6" time="0.000">
      <skipped message="No NVIDIA GPU was found. Run on a machine with one, or leave the GPU columns out with `--device cpu`." />
    </testcase>
  </testsuite>
</testsuites>
<!-- paddle-matrix checksum CHECKSUM -->
