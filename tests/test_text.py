import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_matrix.errors import InputError
from paddle_matrix.text import decode_leniently, encoding_of, read_text

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gbk"]
LINE = "I0101 step 12 loss 0.53\n"
CHINESE = "ValueError: 输入的形状不匹配\n"
TEXTS = {
    "empty": "",
    "ascii": LINE,
    "one line": "title = '你好'",
    "nearly utf-8 in gbk": "# 版本\npaddle: 1.7\n",
    "traditional": "# 這個錯誤發生於執行階段\npaddle: 1.7\n",
    "one comment": "import paddle\n\n# 定义网络\nprint(paddle.ones([2]))\n",
    "report": "### bug描述 Describe the Bug\n运行时报错了\n```python\nimport paddle\n```\n",
    "stale coding line": "# coding: gbk\nname = '卷积层'\n",
    "a coloured line": f"{LINE * 10}\x1b[31m{CHINESE}\x1b[0m",
    "nul": f"{LINE * 5}\0{CHINESE}",
}


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "issue.md").write_bytes(data)
        return read_text(tmp_path / "issue.md", 4 << 20)

    return read


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("name", TEXTS)
def test_text_is_read_as_it_was_written(read, name, encoding):
    assert read(TEXTS[name].encode(encoding)) == TEXTS[name]


@pytest.mark.parametrize(
    "text", ["Report\nIt fails.\n", "运行时报错了，输入的形状不匹配。\n版本是多少？\n"]
)
def test_a_stray_byte_is_refused_and_not_taken_for_gbk(read, text):
    data = text.encode() + b"\xe9rror\n"
    with pytest.raises(InputError, match=r"issue\.md .*0xe9 on line 3.*save the file as UTF-8"):
        read(data)
    assert decode_leniently(data) == f"{text}\ufffdrror\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("line", [f"\x1b[31m{CHINESE}\x1b[0m", f"step 1\b\b\b\b\b\b{CHINESE}"])
def test_a_log_may_be_full_of_terminal_controls(read, line, encoding):
    assert read((line * 20).encode(encoding)) == line * 20


def test_gbk_that_cannot_be_told_from_noise_is_refused(read):
    with pytest.raises(InputError, match="save the file as UTF-8"):
        read((LINE * 20_000 + CHINESE).encode("gbk"))


def test_utf_16_is_never_read_in_the_wrong_byte_order(read):
    half_an_emoji = "\ud83d".encode("utf-16-le", "surrogatepass")
    with pytest.raises(InputError, match="save the file as UTF-8"):
        read((LINE * 9).encode("utf-16") + half_an_emoji + LINE.encode("utf-16-le"))


def test_western_accents_are_not_taken_for_gbk(read):
    with pytest.raises(InputError, match="0xe9 on line 1"):
        read("The résumés of Gödel".encode("cp1252"))


@pytest.mark.parametrize("length", [5, 50, 500])
def test_a_log_may_hold_a_run_of_nul_bytes(length):
    log = LINE * 200 + "\0" * length + CHINESE
    assert decode_leniently(log.encode()) == log


def test_binary_output_costs_a_log_none_of_its_words():
    log = decode_leniently(LINE.encode() + b"\0\x01\xff\xfe" + CHINESE.encode())
    assert log == f"{LINE}\0\x01\ufffd\ufffd{CHINESE}"


@pytest.mark.parametrize("cut", range(1, 12))
def test_a_log_may_be_cut_inside_a_character(cut):
    data = (CHINESE + LINE * 200 + "运行时报错了。\n").encode()
    assert CHINESE in decode_leniently(data[:-cut] + data[11 + cut :])


def test_a_gbk_log_may_end_inside_a_character():
    data = (CHINESE + LINE * 20 + "运行时报错了").encode("gbk")
    assert decode_leniently(data[:-1]) == f"{CHINESE}{LINE * 20}运行时报错\ufffd"


@given(st.lists(st.text(st.characters(codec="utf-8", min_codepoint=1)) | st.just(CHINESE)))
def test_valid_utf_8_is_read_as_nothing_else(parts):
    assert encoding_of("".join(parts).encode()) in ("utf-8", "utf-8-sig")


@pytest.mark.parametrize("mark", [codecs.BOM_UTF16_LE, b""])
def test_a_utf_16_log_may_end_inside_a_character(mark):
    data = mark + (CHINESE * 3).encode("utf-16-le")
    assert decode_leniently(data[:-1]).startswith(CHINESE * 2)


@pytest.mark.parametrize("stray", [b"\x80", b"\x92", b"\xa0", b"\xe9"])
def test_no_place_for_a_stray_byte_makes_a_short_report_gbk(read, stray):
    head, tail = "bug描述\n版本2.6.2\n".encode(), b"import paddle\n"
    for position in range(len(tail)):
        with pytest.raises(InputError, match="cannot be read"):
            read(head + tail[:position] + stray + tail[position:])
