import ctypes

import paddle

if paddle.__version__ >= "3":
    ctypes.string_at(0)
