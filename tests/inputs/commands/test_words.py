import pytest

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.commands.words import main_file, name_for, words_to_run

LAUNCH = "python -m paddle.distributed.launch"


@pytest.mark.parametrize(
    ("typed", "words", "main", "name"),
    [
        ("python train.py -c a.yml", None, "train.py", "train"),
        ("python3.7 -u tools/train.py", "python -u tools/train.py", "tools/train.py", "train"),
        (".venv/bin/python -m shop.train x.py", "python -m shop.train x.py", None, "shop.train"),
        (f"{LAUNCH} --gpus 0,1 train.py", None, "train.py", "train"),
        ("train.py --epochs 1", "python train.py --epochs 1", "train.py", "train"),
        ("./scripts/go.sh 2", "bash ./scripts/go.sh 2", "./scripts/go.sh", "go"),
        ("/bin/sh go.sh", "sh go.sh", "go.sh", "go"),
        ("A=1 B=2 python a.py", "env A=1 B=2 python a.py", "a.py", "a"),
        ("paddleocr --out made.txt", None, None, "paddleocr"),
        ("bin/start --now", None, "bin/start", "start"),
        ("python a.py --cfg=HERE/c.yml HERE/d", "python a.py --cfg=./c.yml ./d", "a.py", "a"),
    ],
)
def test_a_command_is_read_alike_as_words_and_as_a_line(tmp_path, typed, words, main, name):
    line = typed.replace("HERE", str(tmp_path))
    found = words_to_run(line.split(), tmp_path)
    assert found == words_to_run([line], tmp_path) == (words or typed).split()
    assert (main_file(found), name_for(found)) == (main, name)


def test_a_line_that_needs_a_shell_gets_one(tmp_path):
    words = words_to_run(["export A=1\r\npython train.py && python export.py\r\n"], tmp_path)
    assert words == ["bash", "-e", "-c", "export A=1\npython train.py && python export.py"]
    assert (main_file(words), name_for(words)) == (None, "train")


def test_an_open_quote_is_refused(tmp_path):
    with pytest.raises(InputError, match="open quote"):
        words_to_run(["python a.py 'b"], tmp_path)
