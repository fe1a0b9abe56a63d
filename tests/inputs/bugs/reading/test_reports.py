from paddle_matrix.inputs.bugs.reading.reports import read_report


def test_a_pasted_coding_line_does_not_garble_the_script(product):
    code = "# coding: gbk\nimport paddle\nname = '卷积层'\nprint(name)"
    (script,) = read_report(product.write("issue.md", f"```python\n{code}\n```"), product.folder)
    assert "卷积层" in compile(script.source, "repro.py", "exec").co_consts


def test_a_strangers_header_sets_only_packages_and_python(product):
    header = [
        "/// script",
        'dependencies = ["toolz"]',
        'requires-python = ">=3.12"',
        "[tool.paddle-matrix]",
        "timeout = 9999",
        "///",
    ]
    code = "".join(f"# {line}\n" for line in header) + "import toolz\nprint(toolz)"
    (script,) = read_report(product.write("issue.md", f"```python\n{code}\n```"), product.folder)
    kept = script.header.model_dump(exclude_defaults=True)
    assert kept == {"dependencies": ("toolz",), "requires_python": ">=3.12"}
