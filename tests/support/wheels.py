"""Small wheels that pass for Paddle's with the stand-in runtime, which reads only their names."""

from tests.support.server import zip_of


def paddle_wheel(
    version="3.3.1",
    *requires,
    mark="",
    tag="cp310-cp310-linux_x86_64",
    project="paddlepaddle",
    files=None,
):
    """`mark` changes only its bytes. Scripts see `version`, with any `+name` in it."""
    info = f"{project}-{version}.dist-info"
    fields = [f"Name: {project}", f"Version: {version}"]
    fields += (f"Requires-Dist: {requirement}" for requirement in requires or ["numpy>=1.21"])
    inside = {f"{info}/METADATA": "\n".join(fields), f"{info}/WHEEL": f"Tag: {tag}\n"}
    return zip_of(inside | {"paddle/__init__.py": mark} | (files or {}))


def hosted_name(version, python="310"):
    return f"paddlepaddle-{version}-cp{python}-cp{python}-linux_x86_64.whl"
