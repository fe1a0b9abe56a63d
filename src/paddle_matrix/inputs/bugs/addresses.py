"""The address of an issue on GitHub, read from the forms in which people copy it."""

import re
from dataclasses import dataclass

from paddle_matrix.errors import InputError
from paddle_matrix.text import one_line

PUBLIC_HOST = "github.com"

_REPOSITORY = r"(?P<owner>\w[\w-]{0,99})/(?P<repository>(?!\.\.?[/#])[\w.-]{1,100})"
_NUMBER = r"(?P<number>[1-9]\d{0,9})"
_FORMS = (
    # A page, with or without its scheme, and with anything after the number: `#issuecomment-1`.
    re.compile(
        rf"(?:https?://)?(?:www\.)?(?P<host>[\w.-]+(?::\d+)?)/{_REPOSITORY}/issues/{_NUMBER}"
        r"(?:[/?#]\S*)?",
        re.ASCII | re.IGNORECASE,
    ),
    re.compile(rf"{_REPOSITORY}#{_NUMBER}", re.ASCII),  # as GitHub writes a reference
)
_URL = re.compile(rf"https?://|(?:www\.)?{re.escape(PUBLIC_HOST)}/", re.IGNORECASE)


@dataclass(frozen=True)
class IssueAddress:
    owner: str
    repository: str
    number: int
    host: str = PUBLIC_HOST

    @property
    def url(self) -> str:
        return f"https://{self.host}/{self.owner}/{self.repository}/issues/{self.number}"

    @property
    def name(self) -> str:
        """What its report is called in the results: `Paddle-12345`."""
        return f"{self.repository.lstrip('.-_')}-{self.number}"


def parse_address(text: str) -> IssueAddress | None:
    """The issue that `text` names, or None. Raises `InputError` for a URL of anything else."""
    text = text.strip().removeprefix("<").removesuffix(">")
    if address := _address_in(text):
        return address
    if _URL.match(text):
        shown = re.sub(r"(?<=//)[^/]*@|\?.*", "", text)  # a password or a token may stand there
        raise InputError(
            f"`{one_line(shown, 120)}` is not the address of an issue. Give one such as "
            f"https://{PUBLIC_HOST}/OWNER/REPOSITORY/issues/123, or save the report as a file."
        )
    return None


def parse_repository(text: str) -> IssueAddress:
    """The first issue of the repository that `text` names: `OWNER/NAME`, or its URL."""
    name = text.strip().rstrip("/").removesuffix("/issues").removesuffix(".git")
    if address := _address_in(f"{name}/issues/1") or _address_in(f"{name}#1"):
        return address
    raise InputError("--repo takes the name of a repository, such as PaddlePaddle/Paddle.")


def _address_in(text: str) -> IssueAddress | None:
    for form in _FORMS:
        if match := form.fullmatch(text):
            host = match.groupdict().get("host", PUBLIC_HOST).lower()
            return IssueAddress(match["owner"], match["repository"], int(match["number"]), host)
    return None
