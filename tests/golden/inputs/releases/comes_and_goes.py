import paddle

if paddle.__version__ in ("1.7.2", "3.0.0"):
    raise RuntimeError("this release is refused")
