"""Reads output as lines of words and values, without what is only a matter of form."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from paddle_matrix.output.printed_values import Number, Value, read_value


class Token(NamedTuple):
    """A word, a sign or a value, and where it stands in the text."""

    start: int
    end: int
    word: str  # in its usual spelling; `VALUE` for a value
    value: Value | None = None

    @property
    def numbers(self) -> Sequence[Number]:
        """The numbers that it shows. A word has none."""
        return (self.value and self.value.numbers) or ()


VALUE = "<value>"

# Other names for a dtype: Paddle's own, those of C++ and their initials, and those of its new IR.
_ALIASES = {
    "float16": "fp16 f16",
    "float32": "fp32 f32 float f",
    "float64": "fp64 f64 double d",
    "bfloat16": "bf16",
    "bool": "bool_ b",
    "int8": "i8",
    "uint8": "u8",
    "int16": "i16",
    "int32": "i32 int i",
    "int64": "i64 long l",
}
_DTYPES = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}
_DTYPE = r"(?i:b?(?:float|fp|f)[0-9]{2}|u?int[0-9]{1,2}|complex[0-9]{2,3}|bool_?)\b"
_SHAPE = r"(?P<shape>[-0-9, Lx]{0,200})"
# Lines such as `- place: CPUPlace`, which stand around the shape of a fetched tensor.
_FIELDS = r"(?:-[ ](?:message|lod|place|layout):.*\n\s*){0,4}"

# How each kind of array starts. Its numbers follow, if it has any, and then its `_ENDING`.
_HEADINGS = tuple(
    re.compile(pattern, re.VERBOSE)
    for pattern in (
        # Paddle 2 and 3
        rf"""(?:Parameter[ ]containing:\s+)? Tensor\(shape=(?:paddle\.Size\()?\[{_SHAPE}\]\)?,
            [ ]dtype=(?:paddle\.)?(?P<dtype>\w+), (?:[ ]place=[\w:()]+,)?
            (?:[ ]stop_gradient=(?P<stop_gradient>\w+),)? \s*""",
        # Paddle 1.x. A variable has a first line of its own; a fetched tensor has none.
        rf"""(?:name[ ]\S+,[ ]dtype:[ ]\S+[ ]shape:[ ]\[[-0-9, L]*\]\s+)?
            (?:lod:[ ]\{{[0-9{{}}, ]*\s+)? dim:[ ]{_SHAPE}\s+ layout:[ ]\w+\s+
            dtype:[ ](?P<dtype>\w+)\s+ (?P<ends_line>data:[ ])""",
        # A fetched tensor, or the Print operator, from 2.0 on
        rf"""(?:Variable:[ ].*\s+)? {_FIELDS} -[ ]shape:[ ]\[{_SHAPE}\]\s+ {_FIELDS}
            -[ ]dtype:[ ](?P<dtype>\w+)\s+ -[ ]data:[ ]""",
        r"array\(",
        r"[Tt]ensor\((?!shape)",  # PyTorch's
        r"(?:paddle|torch)\.Size\(",
    )
)
# What follows the numbers of an array: `)` or `, shape=(9,), dtype=float32)`.
_ENDING = re.compile(
    rf"""(?:,\s+(?:shape|size)=\({_SHAPE}\))? (?:,\s+device='[\w:]+')?
        (?:,\s+dtype=(?:torch\.)?(?P<dtype>\w+))?
        (?:,\s+(?:grad_fn=<\w+>|requires_grad=True))? \)""",
    re.VERBOSE,
)
# The Print operator of Paddle 1.x, which starts with the time and writes no brackets.
_OLD_PRINT = re.compile(
    rf"""[0-9]{{10}}\t.*\n Tensor\[.*\n \tshape:[ ]\[{_SHAPE}\]\n \tdtype:[ ](?P<dtype>\w+)\n
        (?:\tLoD:.*\n)? \tdata:[ ](?P<data>.*)""",
    re.VERBOSE,
)
# Tensors that show no numbers.
_PLACEHOLDERS = tuple(
    re.compile(pattern, re.VERBOSE)
    for pattern in (
        # A variable of a static graph: in Paddle 2, 3 and 1.x
        rf"""(?:persist[ ]|trainable[ ])*(?:var|param)[ ]\S+[ ]:[ ]\S+?\.shape\({_SHAPE}\)
            \.d?(?:as)?type\((?:VarType\.)?(?P<dtype>\w+)\)(?:\.stop_gradient\(\w+\))?""",
        rf"""Value\(define_op_name=[^\n<]{{1,200}}<{_SHAPE}(?P<dtype>\w+)>[^\n)]{{0,100}}\)""",
        r"""name:[ ]"\S+"\ntype[ ]\{[^}]{0,100}?data_type:[ ](?P<dtype>\w+)
            (?P<shape>(?:\s+dims:[ ]-?[0-9]+)*) (?:\n[ ].*)*\n\} (?:\n\w+:[ ](?:true|false))*\n?""",
        # Paddle 1.7 and 1.8, inside a list
        r"<paddle\.[\w.]+\.(?:VarBase|LoDTensor)[ ]object[ ]at[ ]0x[0-9a-f]+>",
    )
)
_IMPLIED_DTYPES = {"bool": "bool", "int": "int64", "float": "float64", "complex": "complex128"}

# Of a second. After a comma, other numbers are the next column of a table.
_FRACTION = r"(?:[._][0-9]{3,9} | ,[0-9]{3}(?=[ \]:|-]))?"
# Text that is one token, and the word that stands for it.
_FORMS = {
    "<place>": r"(?:CPU|CUDA|CUDAPinned)?Place\([\w:]{0,20}\) | CPUPlace\b | gpu:[0-9]+ | cpu\b",
    # `linear_0.w_0`, `generated_tensor_3`, `fc_0.tmp_1@GRAD`
    "<name>": r"""(?: \w{1,80}_[0-9]+(?:\.[a-z_]*_[0-9]+)+
                    | \w{0,80}?(?:tmp|generated_[a-z]+|param)_[0-9]+ ) (?:@\w+)? \b (?!\.[0-9])""",
    "<class>": r"<class[ ]'paddle\.[\w.]+'> | <paddle\.[\w.]+[ ]object[ ]at[ ]0x[0-9a-f]+>",
    "<path>": r"/(?:opt/python|\S{0,200}?site-packages)(?:/[^\s'\"),]*|\b)",  # of the environment
    "<bar>": r"(?<=%)\|[ #0-9\u2580-\u259f]{1,300}\|",  # a drawing of the percentage before it
    "<id>": r"""(?:localhost|[0-9]{1,3}(?:\.[0-9]{1,3}){3}):[0-9]{4,5}\b |
                0x[0-9a-f]{9,16}\b | [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b
                | (?![0-9]+(?:e[0-9]{1,3})?\b) (?=[a-f]*[0-9]) [0-9a-f]{7,128}\b""",
    "<time>": r"""[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}
                    (?:[T _-][0-9]{2}(?:[-:_][0-9]{2}){1,2}{_FRACTION}(?![0-9]))?
                  | [0-9]{1,4}(?::[0-9]{2}){2}{_FRACTION} | [0-9]{2}:[0-9]{2}(?![0-9.])
               """.replace("{_FRACTION}", _FRACTION),
    "<version>": r"[0-9]{1,4}(?:\.[0-9]{1,4}){2}[\w.+]*",
}
# The forms whose spelling may be a result. Only an experiment can tell.
SPELLED_FORMS = ("<id>", "<time>", "<version>")
_FORM_PATTERNS = {word: re.compile(text, re.VERBOSE) for word, text in _FORMS.items()}
# Text that gives no token: spaces, commas and terminal codes.
_SKIPPED = re.compile(r"[^\S\r\n]+ | , | \x08+ | \x1b\[[0-9;?]{0,20}[A-Za-z]", re.VERBOSE)
# A dtype as an object prints it: `<VarType.FP32: 5>`, `dtype('float32')` or `paddle.float32`.
_NAMED_DTYPE = re.compile(
    rf"""
    <(?:VarType|DataType)\.(?P<enum>{_DTYPE}):[ ][0-9]+> | dtype\('(?P<numpy>{_DTYPE})'\)
    | (?:paddle|VarType|DataType|numpy|np)\.(?P<dotted>{_DTYPE})(?!\()
    """,
    re.VERBOSE,
)
# A ruler is as long as its table is wide. Chinese has no spaces, so a digit ends its words.
_WORD = re.compile(
    r"(?<=[0-9?])[A-Za-z]+/[A-Za-z]+\b | "  # the unit of a rate, such as `it/s`
    r"(?:[A-Za-z_][A-Za-z0-9_]{0,200})?[A-Za-z_](?=[0-9]{1,9}\.[0-9]) | "  # as in `loss1.69`
    r"[A-Za-z_][A-Za-z0-9_]* | [^\W0-9A-Za-z_]+ | [-=+*|_]{2,}(?![0-9.]) | .",
    re.X | re.S,
)
# Letters and digits mixed, as in a hash. A number with a unit, such as `12ms`, has no digit after.
_IDENTIFIER = re.compile(r"[0-9]+(?![eE][-+]?[0-9]+\b)[A-Za-z]+[0-9][A-Za-z0-9]*")
_AS_LIST = {"(": "[", ")": "]"}


def lines_of(text: str) -> Iterator[list[Token]]:
    """Yield the tokens of each line that has any. An array is one token, however it wraps."""
    position = 0
    while position < len(text):
        tokens, end = read_line(text, position)
        if tokens:
            yield tokens
        position = end + 1


def read_line(text: str, position: int) -> tuple[list[Token], int]:
    """The tokens from `position` to the end of that line, and where that is."""
    tokens: list[Token] = []
    while position < len(text) and text[position] not in "\r\n":
        if skipped := _SKIPPED.match(text, position):
            position = skipped.end()
        else:
            tokens.append(token_at(text, position))
            position = tokens[-1].end
    return tokens, position


def token_at(text: str, position: int) -> Token:
    readers = (_array, _old_print, _placeholder, _form, _dtype, _plain_value, _word)
    return next(filter(None, (read(text, position) for read in readers)))


def is_value(token: Token) -> bool:
    """Whether a token is something that a report may complain of: numbers, or a dtype."""
    return bool(token.value or re.fullmatch(_DTYPE, token.word))


def is_distinctive(token: Token) -> bool:
    """Whether a value is unlikely to be printed by chance, as 0 or True would be."""
    numbers = token.numbers
    has_decimals = any(min(number.digits, number.decimals) >= 2 for number in numbers)
    is_long = len(numbers) > 1 or any(number.is_distinctive for number in numbers)
    return is_long or has_decimals or not token.value  # which is a dtype


def _usual_dtype(name: str) -> str:
    """NumPy's name for a dtype that any release has printed: `float32` for `FP32` or `float`."""
    plain = name.lower().removesuffix("_t")
    return _DTYPES.get(plain, plain)


def _array(text: str, start: int) -> Token | None:
    heading = next(filter(None, (pattern.match(text, start) for pattern in _HEADINGS)), None)
    if heading is None:
        return None
    value, end = read_value(text, heading.end()) or (None, heading.end())
    if value is None and not heading.groupdict():  # an array of something else than numbers
        return None
    value = _described(value or Value(), heading)
    if heading.groupdict().get("ends_line"):
        if heading["dtype"].endswith("int8_t"):  # Paddle 1.x writes these as raw characters
            value, end = replace(value, numbers=None), max(end, text.find("]\n", heading.end()) + 1)
        end += text.startswith("\n", end)
    elif ending := _ENDING.match(text, end):
        value, end = _described(value, ending), ending.end()
    if heading[0] == "array(" and value.numbers and not value.dtype:
        value = replace(value, dtype=_IMPLIED_DTYPES[value.numbers[0].kind])
    return Token(start, end, VALUE, value)


def _old_print(text: str, start: int) -> Token | None:
    found = _OLD_PRINT.match(text, start)
    if found is None:
        return None
    value, _ = read_value(f"[{found['data']}]", 0) or (Value(), 0)
    return Token(start, found.end(), VALUE, _described(value, found))


def _placeholder(text: str, start: int) -> Token | None:
    found = next(filter(None, (pattern.match(text, start) for pattern in _PLACEHOLDERS)), None)
    return found and Token(start, found.end(), VALUE, _described(Value(), found))


def _described(value: Value, match: re.Match[str]) -> Value:
    """`value` with the shape, the dtype and `stop_gradient`, as far as `match` names them."""
    shape, dtype = (match.groupdict().get(name) for name in ("shape", "dtype"))
    if stop_gradient := match.groupdict().get("stop_gradient"):
        value = replace(value, stop_gradient=stop_gradient)
    if shape is not None:
        value = replace(value, shape=tuple(map(int, re.findall("-?[0-9]+", shape))), lengths=None)
    return replace(value, dtype=_usual_dtype(dtype)) if dtype else value


def _form(text: str, start: int) -> Token | None:
    for word, pattern in _FORM_PATTERNS.items():
        if match := pattern.match(text, start):
            return Token(start, match.end(), word)
    return None


def _dtype(text: str, start: int) -> Token | None:
    match = _NAMED_DTYPE.match(text, start)
    return match and Token(start, match.end(), _usual_dtype(match[match.lastgroup or 0]))


def _plain_value(text: str, start: int) -> Token | None:
    if _IDENTIFIER.match(text, start) or not (found := read_value(text, start)):
        return None
    return Token(start, found[1], VALUE, found[0])


def _word(text: str, start: int) -> Token | None:
    match = _IDENTIFIER.match(text, start) or _WORD.match(text, start)
    word = match[0] if match else ""
    is_ruler = len(word) > 1 and not word.strip("-=+*|_")
    return Token(start, start + len(word), "--" if is_ruler else _AS_LIST.get(word, word))
