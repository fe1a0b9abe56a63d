"""Which cards a run may use, and which of them a build can."""

from collections.abc import Sequence
from dataclasses import dataclass

from paddle_matrix.catalog.cuda import Cuda
from paddle_matrix.errors import InputError, Unavailable, UnfitCard
from paddle_matrix.storage import digest
from paddle_matrix.text import listed

# NVIDIA's generations of cards, by the compute capability with which each begins.
_GENERATIONS: dict[tuple[int, ...], str] = {
    (3, 0): "Kepler",
    (5, 0): "Maxwell",
    (6, 0): "Pascal",
    (7, 0): "Volta",
    (7, 5): "Turing",
    (8, 0): "Ampere",
    (8, 9): "Ada",
    (9, 0): "Hopper",
    (10, 0): "Blackwell",
}
_NO_MIG = (
    "MIG (Multi-Instance GPU) is not supported. Use a whole GPU, or run only on the CPU with "
    "`--device cpu`."
)


@dataclass(frozen=True)
class Gpu:
    """One card, as nvidia-smi describes it."""

    index: int
    uuid: str
    name: str
    driver: str
    capability: str  # such as 7.0; empty if the driver does not say
    has_mig: bool = False  # it is split into instances, and no program can use it whole

    @property
    def model(self) -> str:
        """Its name and driver. Cards that share both give the same results."""
        return f"{self.name}, driver {self.driver}"


def select_gpus(cards: Sequence[Gpu], chosen: str | None, visible: str | None) -> list[Gpu]:
    """The cards that `--gpus` names, among those that CUDA_VISIBLE_DEVICES leaves."""
    for setting, names in (("--gpus", chosen), ("CUDA_VISIBLE_DEVICES", visible)):
        if "MIG-" in (names or ""):
            raise UnfitCard(f"{setting} names a MIG instance. {_NO_MIG}")
    allowed = list(cards) if visible is None else _visible(cards, visible)
    if chosen is not None and chosen.strip() != "all":
        named = [_find(cards, word) for word in chosen.split(",")]
        if None in named:
            present = listed(f"{card.index} ({card.name})" for card in cards)
            raise InputError(f"--gpus: `{chosen}` names a GPU that was not found. Use {present}.")
        allowed = [card for card in allowed if card in named]
    if not allowed:
        raise Unavailable(
            "CUDA_VISIBLE_DEVICES hides every GPU that was asked for. Unset it, or add one to it."
        )
    return allowed


def _visible(cards: Sequence[Gpu], variable: str) -> list[Gpu]:
    """The cards that CUDA_VISIBLE_DEVICES leaves. Its list ends at an entry that names none."""
    found: list[Gpu] = []
    for word in variable.split(","):
        card = _find(cards, word)
        if card is None:
            break
        if card not in found:
            found.append(card)
    return found


def _find(cards: Sequence[Gpu], word: str) -> Gpu | None:
    word = word.strip().removeprefix("nvidia.com/gpu=")
    matches = [
        card
        for card in cards
        if word == str(card.index) or (word.startswith("GPU-") and card.uuid.startswith(word))
    ]
    return matches[0] if len(matches) == 1 else None


def objection(card: Gpu, cuda: Cuda) -> str | None:
    """Say why a build for this CUDA cannot run on the GPU, or return None if it can."""
    if card.has_mig:
        return f"The {card.name} is split into MIG instances. {_NO_MIG}"
    if _numbers(card.driver) < _numbers(cuda.minimum_driver):
        return (
            f"The NVIDIA driver {card.driver} is too old for CUDA {cuda.version}. "
            f"Install {cuda.minimum_driver} or later."
        )
    if not card.capability:
        return (
            f"The driver does not give the compute capability of the {card.name}, so it is not "
            "known whether this build runs on it. Install driver 510 or later."
        )
    if not has_code_for(card, cuda):
        return (
            f"The CUDA {cuda.version} build holds no code for the {card.name} (compute capability "
            f"{card.capability}), only for {_describe_cards(cuda.capabilities)}, and would compute "
            "wrong numbers on it."
        )
    return None


def has_code_for(card: Gpu, cuda: Cuda) -> bool:
    """Whether a build has code for the GPU's major capability and at most its minor one."""
    if not card.capability:
        return False
    major, minor = _numbers(card.capability)[:2]
    built = map(_numbers, cuda.capabilities)
    return any(numbers[0] == major and numbers[1] <= minor for numbers in built)


def _describe_cards(capabilities: Sequence[str]) -> str:
    """Name the GPU generations of compute capabilities: `Volta to Ampere (7.0, 7.5 and 8.0)`."""
    ordered = sorted(capabilities, key=_numbers)
    names = dict.fromkeys(map(_generation, (ordered[0], ordered[-1])))
    return f"{' to '.join(names)} ({listed(ordered)})"


def _generation(capability: str) -> str:
    begun = [name for first, name in _GENERATIONS.items() if first <= _numbers(capability)]
    return begun[-1] if begun else "older GPUs"


def usable_gpus(cards: Sequence[Gpu], cuda: Cuda, others: Sequence[Cuda] = ()) -> list[Gpu]:
    """The cards that a build can use. Raises `UnfitCard` if there is none.

    `others` are the release's builds, of which the error names one that would do.
    """
    if usable := [card for card in cards if objection(card, cuda) is None]:
        return usable
    card = cards[0]
    lacks_code = card.capability and not has_code_for(card, cuda)
    remedy = f" {_suggest_build(card, others)}" if lacks_code else ""
    raise UnfitCard(f"{objection(card, cuda)}{remedy}")


def _suggest_build(card: Gpu, others: Sequence[Cuda]) -> str:
    suitable = [other for other in others if has_code_for(card, other)]
    if not suitable:
        return "`paddle-matrix doctor` lists the releases that this GPU can run."
    other = min(suitable, key=lambda each: bool(objection(card, each)))
    supports = f"The CUDA {other.version} build supports this GPU"
    if objection(card, other):
        return f"{supports}, but needs driver {other.minimum_driver}."
    return f"{supports}. Choose it with `--cuda` and `--cudnn`."


def assign_model(cards: Sequence[Gpu], script: str) -> Gpu:
    """Choose the model of card for a script, and give one card of it.

    All of a script's cells get the same model, so that on a host with mixed cards no difference
    between cards is taken for one between cuDNN versions. Each script ranks the models in an
    order of its own, so its choice also holds for builds that can use more or fewer of them.
    """
    return min(cards, key=lambda card: digest(script, card.model))


def _numbers(version: str) -> tuple[int, ...]:
    """The numbers of a version, with a 0 added so that even `8` has a minor part."""
    return (*(int(part) for part in version.split(".") if part.isdecimal()), 0)
