"""Reads what a reporter says goes wrong, and what they say of their machine and its packages."""

import re
from collections.abc import Iterator, Sequence
from typing import get_args

from paddle_matrix.axes import Package
from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.inputs.bugs.reading.cues import role_of
from paddle_matrix.inputs.bugs.reading.passages import Passage
from paddle_matrix.logs.cleaning import plain_lines
from paddle_matrix.logs.failures import parse_failure
from paddle_matrix.logs.tracebacks import MISSING_PACKAGE
from paddle_matrix.logs.versions import package_version
from paddle_matrix.results.bug_reports import Claim, Hardware, Setup, Symptom
from paddle_matrix.results.evidence import Failure
from paddle_matrix.text import one_line

_FLAGS = re.IGNORECASE | re.VERBOSE | re.ASCII
_CLAUSE_END = re.compile(
    r"[,;。!?\n] | \.\s | \b(?:but|while|whereas|and|rather[ ]than)\b | 但|可是|而|却", _FLAGS
)
_SYMPTOMS: dict[Symptom, str] = {
    "crash": r"""
        seg(?:mentation)?[ ]?fault | core[ ]?dump | \b(?:aborts?|aborted|FPE)\b
        | kernel[ ](?:dies|died)
        | 段错误 | 闪退 | 出[ ]?core | core[ ]?[了掉]   # "segfault", "quits", "dumps core"
    """,
    "hang": r"""
        \b(?:hangs?|hanging|deadlocks?|freezes|infinite[ ]loop|never[ ](?:returns|ends|finishes))\b
        | 卡[死住] | hang住 | 死循环 | 死锁           # "gets stuck", "endless loop", "deadlock"
    """,
    "error": r"""
        \b(?:raise|throw|reject|crash|fail(?:s|ed)\b|errors[ ]out)
        | \b(?:an?|no|any|with|without)[ ](?:[a-z]+ing[ ]|runtime[ ])?(?:\w*error|exception)
        | 报(?:出?错|异常) | 抛 | 崩溃                # "reports an error", "throws", "crashes"
        | [运执]行(?:时?出错|失败)                    # "fails to run"
    """,
}
# A clause that denies a failure, wishes for one, or is about another library's.
_DENIES = re.compile(
    r"\b(?:no|not|without|silently)\b | n't | [不没未][有会能应该]{0,2}(?:任何)?[报抛崩卡]", _FLAGS
)
_WISHES = re.compile(
    r"\b(?:should|expect(?:ed)?|ought|must)\b | (?<![对相响])应 | 期[望待] | 预期 | 希望", _FLAGS
)
# What parts a clause from its "as expected", which makes an error in it a wanted one.
_BEFORE_PRAISE = re.compile(r"[,。. (]+(?=as[ ]expected | 这?符合预期)", _FLAGS)
_OTHER_LIBRARY = re.compile(r"torch | numpy | tensorflow", _FLAGS)
_EARLIER = re.compile(
    r"\b(?:earlier|older|previous(?:ly)?|used[ ]to)\b | 以前 | 之前的?版本 | [旧老]版本", _FLAGS
)
_HARDWARE: dict[Hardware, str] = {
    "other-device": r"""
        (?<![a-z])(?:[nxi]pu|[dg]cu|mlu|rocm|ascend|iluvatar|metax)(?![a-z])
        | 昇腾 | 昆仑 | 海光 | 寒武纪                 # the makers of such devices
    """,
    "several-cards": r"""
        distributed\.launch | nccl | multi-?[ ]?(?:gpu|card) | init_parallel_env | fleet\.init
        | [多两双四八]卡 | 多机                       # "several cards", "several machines"
    """,
    "gpu": r"""
        gpu | cuda | cudnn | cublas | tensorrt | nvidia | \.cu\b | \b(?:[AHV]100|[AH]800|RTX)\b
        | 显卡 | (?<!减少)(?<!节省)显存               # "graphics card"; its memory, unless "saved"
    """,
}
# A line that names hardware only to say that there is none.
_WITHOUT_HARDWARE = re.compile(
    r"""
    N/A | :\s*(?:none|false|no|无)\s*$ | \b(?:no|without)[ ](?:an?[ ])?(?:gpu|cuda)
    | 没有(?:GPU|显卡) | ['"]cpu['"]\)?[ ]*\#.*gpu      # `set_device("cpu")  # or "gpu"`
    """,
    _FLAGS,
)
# "On both the CPU and the GPU", "CPU 和 GPU 上都".
_ON_BOTH = re.compile(
    r"[cg]pu.{1,5}[cg]pu[ ]?[上下]?[都均] | both[ ](?:the[ ])?[cg]pu[ ]and", _FLAGS
)
# A system other than x86-64 Linux.
_PLATFORM = re.compile(
    r"windows | (?<![a-z])win1[01] | mac[ ]?os | macbook | aarch64 | arm64 | jetson", _FLAGS
)
# Words for a bug that does not show in every run.
_SOMETIMES = re.compile(
    r"""
    \b(?:sometimes|occasionally|intermittent|randomly[ ](?:fail|crash))
    | 有时 | 偶[尔发现] | 概率性
    """,
    _FLAGS,
)
_SLOW = re.compile(r"\b(?:slow|faster|speed|performance)|慢|耗时|性能|速度", _FLAGS)
_SPEAKS_OF_WARNING = re.compile(r"(?<![a-z])warn|警告|告警", _FLAGS)
# A warning of Python's, of glog's or of `logging`. The group is its message.
_WARNING = re.compile(
    r"(?:\b[A-Z]\w{0,40}Warning: | ^W\d{4}[ ][^\]]{1,80}\] | \bWARNING\b[^\w\s]*)\s*(\S.{15,300})",
    re.VERBOSE,
)
_MAX_WARNINGS = 10
_LINK = re.compile(r"https?://\S+")
_MAX_WORDS = 2000
# Paddle's own dependencies that are known to break it.
_BESIDE_PADDLE = ("numpy", "protobuf", "setuptools")
# A variable that Paddle or its maths libraries read, in a command of any shell. A stranger's
# report sets no other, such as LD_PRELOAD.
_ASSIGNMENT = re.compile(
    r"""
    (?:^|[\s`;]|\$env:)
    (FLAGS_\w{1,80} | (?:OMP|MKL|OPENBLAS|CPU)_NUM(?:_THREADS)? | ENABLE_FALL_BACK | MIN_GRAPH_SIZE)
    =["']?([\w.,:-]{1,100})
    """,
    re.VERBOSE | re.ASCII,
)
# Paddle's own messages name variables to try: "please set FLAGS_x=0", "You can … export FLAGS_x".
_ADVICE_IN_LOG = re.compile(
    r"[Pp]lease |[Yy]ou (?:can|may|could) |command is |Error|Warning|^[IWE]\d{4} "
)
# A line that offers a variable as a way round: "with X=0 it works", "设置后正常" (then it is fine).
_AVOIDS_BUG = re.compile(
    r"""
    \b(?:works|fine|passes|workaround|avoid|goes[ ]away|fix(?:es|ed)?)\b
    | (?<!不)正常 | 解决 | 规避 | 绕过 | [不没]有?(?:会|再)?(?:报错|问题)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_MAX_VARIABLES, _MAX_VALUES = 10, 3


def reporters_failure(report: Sequence[str], passages: Sequence[Passage]) -> Failure:
    """The error that a report pastes, unless it is given as another library's or as wished for."""
    lines = list(report)
    for passage in passages:
        if passage.kind == "output" and role_of(passage) == "expected":
            for index in range(len(passage.lines)):
                lines[passage.first - 1 + index] = ""
    return parse_failure(plain_lines("\n".join(lines)))


def error_pasted_in(passages: Sequence[Passage]) -> Failure:
    """The reporter's error in some of a report's blocks."""
    own = (each for each in passages if each.kind == "output" and role_of(each) != "expected")
    return parse_failure(plain_lines("\n\n".join(each.text for each in own)))


def read_claim(report: Sequence[str], passages: Sequence[Passage]) -> Claim:
    """What the report's words say, without its quotes, which belong to one script or another."""
    prose = "\n".join(passage.text for passage in passages if passage.kind != "output")
    prose = "\n".join(plain_lines(_LINK.sub("", prose)))
    lines = (line for line in plain_lines("\n".join(report)) if not _WITHOUT_HARDWARE.search(line))
    text = _LINK.sub("", "\n".join(lines))
    hardware = next(
        (name for name, words in _HARDWARE.items() if re.search(words, text, _FLAGS)), None
    )
    symptoms, platform = _symptoms(prose), _PLATFORM.search(text)
    return Claim(
        symptom=next((name for name in get_args(Symptom) if name in symptoms), None),
        words=one_line(prose, _MAX_WORDS),
        hardware=None if hardware == "gpu" and _ON_BOTH.search(prose) else hardware,
        platform=platform[0] if platform else None,
        is_intermittent=bool(_SOMETIMES.search(prose)),
        is_about_speed=bool(_SLOW.search(prose)),
        warnings=_warnings(report, prose),
    )


def _warnings(report: Sequence[str], prose: str) -> tuple[str, ...]:
    """The warnings that a report pastes, if it speaks of one. Most logs have some by the way."""
    if not _SPEAKS_OF_WARNING.search(_WARNING.sub("", prose).replace("warnings.warn(", "")):
        return ()
    found = (
        match[1] for line in plain_lines("\n".join(report)) if (match := _WARNING.search(line))
    )
    return tuple(dict.fromkeys(found))[:_MAX_WARNINGS]


def contrasts_devices(claim: Claim) -> bool:
    """Whether the report may compare the CPU's result with another device's."""
    return claim.hardware is not None and "cpu" in claim.words.lower()


def _symptoms(prose: str) -> set[Symptom]:
    """What the clauses say that Paddle does. An error both wished for and denied is `no-error`."""
    found: set[Symptom] = set()
    is_wanted = is_denied = has_failed_earlier = False
    for clause in _CLAUSE_END.split(_BEFORE_PRAISE.sub(" ", prose)):
        is_others = bool(_OTHER_LIBRARY.search(clause)) and "paddle" not in clause.lower()
        wishes, denies = bool(_WISHES.search(clause)), bool(_DENIES.search(clause))
        named = {name for name, words in _SYMPTOMS.items() if re.search(words, clause, _FLAGS)}
        if "error" in named and _EARLIER.search(clause) and not denies:
            has_failed_earlier = True
        elif not is_others and wishes == denies:  # "it should not crash" says that it does
            found |= named
        is_wanted |= "error" in named and (wishes or is_others) and not denies
        is_denied |= (
            denies and not (wishes or is_others) and ("error" in named or "silently" in clause)
        )
    if has_failed_earlier and not found:  # they may miss that error, or have been rid of it
        return {"no-error"} if is_denied or is_wanted or _OTHER_LIBRARY.search(prose) else set()
    return {"no-error"} if is_wanted and is_denied and found <= {"error"} else found


def read_setup(lines: Sequence[str], failure: Failure, imported: Sequence[str]) -> Setup:
    """What the `plain_lines` of a report say. `imported` are the packages that its code needs."""
    packages = {
        name: version
        for name in dict.fromkeys([*_BESIDE_PADDLE, *imported])
        if (version := package_version(name, lines))
    }
    missing = MISSING_PACKAGE.match(failure.message)
    if missing and missing[1] in _BESIDE_PADDLE[1:]:
        packages[missing[1]] = Package.NONE
    values: dict[str, set[str]] = {}
    for name, value in _assignments(lines):
        values.setdefault(name, set()).add(value)
    # Of a variable that is shown with two values, only the prose says which one fails.
    variables = [(name, min(own)) for name, own in values.items() if len(own) == 1][:_MAX_VARIABLES]
    unsettled = [(name, tuple(sorted(own)[:_MAX_VALUES])) for name, own in values.items()]
    return Setup(
        packages=FrozenMap(packages),
        variables=FrozenMap(dict(variables)),
        unsettled=FrozenMap({name: own for name, own in unsettled[:_MAX_VARIABLES] if own[1:]}),
    )


def _assignments(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    lead = ""
    for line in (line for line in lines if line.strip() and not line.startswith(("```", "~~~"))):
        found = _ASSIGNMENT.findall(line)
        if found and not _ADVICE_IN_LOG.search(line) and not _AVOIDS_BUG.search(f"{lead} {line}"):
            yield from found
        if not found:
            lead = line if line.endswith(":") else ""
