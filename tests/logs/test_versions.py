import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_matrix.logs.explanation import explain
from paddle_matrix.vocabulary import version_key

LOGGED = """\
W0102 03:04:05.678901  77 device_context.cc:9] Please NOTE: device: 1, CUDA Capability: 70, \
Driver API Version: 11.0, Runtime API Version: 9.2
W0102 03:04:05.678902  77 device_context.cc:9] device: 1, cuDNN Version: 7.4.
  File "/srv/lib/python3.6/site-packages/paddle/fluid/executor.py", line 1, in run
"""


def known(text):
    return explain(text).environment.model_dump(exclude_none=True)


@pytest.mark.parametrize(
    ("text", "release"),
    [
        ("1）PaddlePaddle版本：1.8.3.post97", "1.8.3"),
        ("【版本2.5.1】乘法不对", "2.5.1"),
        ("版本：3.1.0", "3.1.0"),
        ("It is wrong. Using 3.1.0", "3.1.0"),
        ("It fails on 2.5.1.", "2.5.1"),
        ("飞桨版本为gpu的3.1.0", "3.1.0"),
        ("用pip安装1.8.2版本时出错", "1.8.2"),
        ("TX2、Paddle-release-2.1-rc0", "2.1rc0"),
        ("Paddle版本：GPU版本 1.6.3", "1.6.3"),
        ("paddle版本182", "1.8.2"),
        ("飞桨2.4", "2.4"),
        ("框架版本为 2.2.1", "2.2.1"),
        ("pip install paddlepaddle-gpu==2.5.1.post117", "2.5.1"),
        ("paddlepaddle_gpu_1.4.0.post87", "1.4.0"),
        ("paddlepaddle-gpu                   2.3.1", "2.3.1"),
        ("**Paddle version**: `v2.6.0`", "2.6.0"),
        ("| PaddlePaddle | 2.1.2 |", "2.1.2"),
        ("Ｐａｄｄｌｅ　２.０.１", "2.0.1"),
        ("paddle 2.0.0-rc1", "2.0.0rc1"),
        ("paddle 3.0.0-beta2", "3.0.0b2"),
        ("paddle 3.0.0b0", "3.0.0b0"),
        ("paddle 1.6.0，后来升级到1.6.3", "1.6.3"),
        ("paddle 1.8 出错\npaddlepaddle==1.8.4", "1.8.4"),
        ("Paddle version: 1.8.1\nI also saw it on paddle 1.7.0", "1.8.1"),
        ("paddle 1.6.3 works, but paddle 1.8.0 raises", "1.8.0"),
        ("paddle1.6.3正常，paddle1.8.0报错", "1.8.0"),
        ("Paddle版本：1.8.0 CPU下正常", "1.8.0"),
        ("以上代码在paddle1.8.0上出错", "1.8.0"),
        ("paddle1.8.0结果不正常", "1.8.0"),
        ("Paddle version: 1.8.0 (fine on 1.6.3)", "1.8.0"),
        (r"No. at (E:\v2.1.1\paddle\paddle\fluid\a_op.cc:3)", "2.1.1"),
        (r"No. at (E:\2.0.0b0\paddle\paddle\fluid\a_op.cc:3)", "2.0.0b0"),
    ],
)
def test_spellings_of_paddles_release(text, release):
    assert known(text) == {"paddle": release}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("T4+CUDA10.1+cudnn7.5+python3.8", {"cuda": "10.1", "cudnn": "7.5", "python": "3.8"}),
        ("CUDA9，cuDNN，7.1", {"cuda": "9", "cudnn": "7.1"}),
        ("cudatoolkit=11.2、cudnn:8101", {"cuda": "11.2", "cudnn": "8.1.1"}),
        ("CUDA/cuDNN version: 9.2/7.4", {"cuda": "9.2", "cudnn": "7.4"}),
        ("CUDA和CUDNN版本号：9.0 7.1", {"cuda": "9.0", "cudnn": "7.1"}),
        ("Python版本：python 3.10.4 x64", {"python": "3.10.4"}),
        (LOGGED, {"cuda": "9.2", "cudnn": "7.4", "python": "3.6"}),
        (f"CUDA 10.1 cuDNN 7.6\n{LOGGED}", {"cuda": "9.2", "cudnn": "7.4", "python": "3.6"}),
        (
            f"cuDNN 7.4.2, Python 3.6.8\n{LOGGED}",
            {"cuda": "9.2", "cudnn": "7.4.2", "python": "3.6.8"},
        ),
        ("CUDA 9.2\n| NVIDIA-SMI 440  Driver Version: 440  CUDA Version: 10.2 |", {"cuda": "9.2"}),
        ("W0102 a.cc:9] Driver Version: 9.2, Runtime Version: 9.0", {"cuda": "9.0"}),
        ("Python 3.7, and it says: compiled with CUDA 10.1, but", {"python": "3.7"}),
        ("compiled with CUDNN 7.6, but CUDNN version in your machine is 7.1,", {"cudnn": "7.1"}),
    ],
)
def test_the_rest_of_the_environment(text, expected):
    assert known(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "PaddlePaddle版本：请填写版本号，例如1.4或CommitID",
        "Paddle version (e.g. 1.4):\nPython version (for example Python 3.6):",
        "4）请提供CUDA和CUDNN版本号 5）系统环境",
        "Paddle version: N/A\nCUDA version: None",
        "Paddle version: 0.0.0",
        "paddle develop, commit 1a2b3c",
        "paddle 2.x",
        "paddle 1.6.3 and paddle 1.8.0",
        "it worked on paddle 1.6.3",
        "需要paddle2.1以上",
        "paddlepaddle>=2.2",
        "请升级到paddle 2.4.1",
        "The model requires paddle 2.4",
        "paddle2.1没有这个问题",
        "Python 3.6~3.8, CUDA 11.2/11.6",
        "这张卡最高支持CUDA 11.4",
        "NVIDIA-SMI 450.1  CUDA Version: 11.0",
        "PaddleOCR 2.5, paddlehub 1.8, paddle2onnx 1.0, x2paddle 1.3.1, Paddle-Lite 2.9",
        "opencv-python 3.4.2, ipython 3.2",
        "/envs/paddle1.8-python3.6/bin/python",
        "runs/paddle1.8/train.py",
        r"D:\1.2.3\paddle_demo\train.py",
        r"D:\1.2.3\paddle\train.py",
        "(paddle1.8) mei@box:~$ conda activate paddle2.1",
        "/usr/local/cuda-10.1/lib64",
        "place = 'cuda:0'; CUDA error(11)",
        "CUDA/cuDNN version: 9.0",
    ],
)
def test_what_is_not_the_reporters_version_stays_unknown(text):
    assert known(text) == {}


WORDS = [
    "paddle",
    "cuda",
    "cudnn",
    "python",
    "版本",
    " ",
    ":",
    ".",
    "-",
    "1",
    "2.0",
    "7",
    "rc",
    "٣",
]


@given(
    st.lists(
        st.sampled_from([*WORDS, "beta", "paddle 1.8", "->", "升级到", "7501"]), max_size=12
    ).map("".join)
)
def test_whatever_is_read_is_a_version(text):
    for version in known(text).values():
        assert version.isascii()
        assert version_key(version)
