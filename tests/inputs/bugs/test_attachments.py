"""Files that are attached to a report, served from the loopback interface."""

import io
import zipfile
from pathlib import Path

import pytest

from paddle_matrix import api
from paddle_matrix.inputs.bugs import downloading
from paddle_matrix.inputs.bugs.reading.attachments import links_in
from paddle_matrix.inputs.bugs.reading.reports import read_report
from tests.support.reports import FAILS, MESSAGE

SCRIPT = b"import paddle\nprint(paddle.ones([2]).sum(3))\n"


@pytest.fixture
def attach(github, monkeypatch):
    monkeypatch.setenv("GITHUB_SERVER_URL", github.url)

    def attach(name, content, status=200, headers=None):
        path = f"/user-attachments/files/12/{name}"
        github.answers[path] = [(status, headers or {}, content)]
        return f"[{name}]({github.url}{path})"

    return attach


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_an_attached_script_and_log_are_the_report(triage, attach, github):
    log = f"Traceback (most recent call last):\nValueError: {MESSAGE}".encode()
    text = f"paddle 3.3.1 {attach('a.py', SCRIPT)} {attach('log.txt', log)}"
    for _ in range(2):
        found = triage(text, lambda _: MESSAGE, paddle="3.3.1")
        assert found.reply.startswith("**Reproduced on 3.3.1.**")
        assert "These attachments were used: `a.py`, `log.txt`." in found.reply
    assert [token for *_, token in github.requests] == [None, None]


def test_zipped_code_and_data_reach_real_paddle(docker_product, attach):
    files = {
        "bug/main.py": "import paddle\nfrom rows import read\nprint(sum(read()))",
        "bug/rows.py": "def read():\n    return [float(n) for n in open('data/x.txt')]",
        "bug/data/x.txt": "1.25\n2.5\n",
    }
    text = f"paddle 3.3.1 prints 3.75, which is odd. {attach('bug.zip', zipped(files))}"
    options = api.Options(paddle="3.3.1", device="cpu")
    results = api.run([docker_product.write("issue.md", text)], options).results
    assert results.reproductions[0].answer == "reproduced"


def test_no_member_leaves_the_scripts_folder_or_stands_in_for_paddle(product, attach):
    names = ["../up.py", "/etc/x", ".env", "a/../../b", "paddle/__init__.py", "numpy.py", "x.npy"]
    path = product.write("issue.md", FAILS + attach("a.zip", zipped(dict.fromkeys(names, ""))))
    out = product.folder / "out"
    downloading.download_attachments(path, out, api.Monitor())
    assert [each.name for each in read_report(path, out)[0].companions] == ["x.npy"]


@pytest.mark.parametrize(
    ("name", "content", "status", "headers", "words"),
    [
        ("x.npy", b"", 404, {}, "could not be downloaded"),
        ("x.npy", b"0" * 2000, 200, {}, "could not be downloaded, or is too large"),
        ("x.npy", b"", 302, {"Location": "http://127.0.0.1:9/x"}, "could not be downloaded"),
        ("x.zip", b"no archive", 200, {}, "could not be unpacked"),
    ],
)
def test_one_that_cannot_be_had_is_not_asked_for_again(
    triage, attach, monkeypatch, name, content, status, headers, words
):
    monkeypatch.setattr(downloading, "MAX_ATTACHMENT_BYTES", 1000)
    text = f"paddle 3.3.1\n{FAILS}{attach(name, content, status, headers)}"
    missing = FileNotFoundError("No such file or directory: 'x.npy'")
    first_line = triage(text, lambda _: missing, paddle="3.3.1").reply.partition("\n")[0]
    assert first_line.startswith("**Not checked.** The code needs `x.npy`.")
    assert (words in first_line, "attach " in first_line) == (True, False)
    assert any("leads away" in note for note in triage.notes.notes) is (status == 302)


def test_a_script_that_cannot_be_had_is_not_called_missing(triage, attach):
    with pytest.raises(api.InputError):
        triage(attach("a.py", b"", 404), lambda _: True)
    assert "The attachment `a.py` could not be" in Path("reports/reply.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("url", "names"),
    [
        ("https://github.com/user-attachments/files/1/a%20b.zip", ["a b.zip"]),
        ("https://github.com/acme/widgets/files/1/a.txt.", ["a.txt"]),
        ("https://github.com/user-attachments/files/1/a%2F..%2Fb", ["a"]),
        ("https://github.com.example.invalid/user-attachments/files/1/a.py", []),
        ("https://github.com/acme/widgets/raw/main/a.py", []),
        ("http://github.com/user-attachments/files/1/a.py", []),
    ],
)
def test_only_githubs_attachment_addresses_are_links(url, names):
    assert [link.name for link in links_in(f"See {url} please")] == names
