import pytest

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.bugs.addresses import parse_address
from tests.support.github import ISSUE


@pytest.mark.parametrize(
    "typed",
    [
        ISSUE,
        f"{ISSUE}/",
        f"{ISSUE}#issuecomment-99",
        f"{ISSUE}?notification_referrer_id=x",
        f" <{ISSUE}>\n",
        "http://www.GitHub.com/acme/widgets/issues/7",
        "github.com/acme/widgets/issues/7",
        "acme/widgets#7",
    ],
)
def test_each_form_names_the_same_issue(typed):
    address = parse_address(typed)
    assert (address.url, address.name) == (ISSUE, "widgets-7")


@pytest.mark.parametrize("typed", ["issue.md", "-", "bugs/7", "a/b/issues/7.md"])
def test_a_path_is_no_address(typed):
    assert parse_address(typed) is None


@pytest.mark.parametrize(
    "typed",
    [
        "https://github.com/acme/widgets/pull/7",
        "https://github.com/acme/widgets/issues",
        "https://github.com/acme/../issues/7",
        "https://me:hunter2@github.com/acme/widgets/issues/7",
        "https://example.invalid/bug.md?token=hunter2",
    ],
)
def test_another_url_is_refused_and_its_secrets_are_not_shown(typed):
    with pytest.raises(InputError, match="is not the address of an issue") as refusal:
        parse_address(typed)
    assert "hunter2" not in str(refusal.value)
