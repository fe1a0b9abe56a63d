"""Names the user's pip, uv and conda settings that affect downloads and are ignored here."""

import os
from collections.abc import Iterator

from paddle_matrix.provision.download.indexes import has_local_index
from paddle_matrix.provision.download.tool_settings import (
    conda_tables,
    damaged_files,
    pip_setting,
    uv_setting,
)
from paddle_matrix.text import listed

_LOCAL_FILES = "name a folder of files in PADDLE_MATRIX_MIRROR"
# What to do instead of an ignored setting, and the settings of each tool that this replaces.
_REMEDIES: dict[str, dict[str, tuple[str, ...]]] = {
    "set HTTPS_PROXY and HTTP_PROXY": {
        "pip": ("proxy",),
        "uv": ("http-proxy", "https-proxy"),
        "conda": ("proxy_servers",),
    },
    "name the server's certificate in SSL_CERT_FILE": {
        "pip": ("trusted-host",),
        "uv": ("allow-insecure-host", "native-tls", "system-certs"),
        "conda": ("ssl_verify",),
    },
    "put a password in .netrc": {
        "pip": ("client-cert", "keyring-provider"),
        "uv": ("keyring-provider",),
        "conda": ("client_ssl_cert",),
    },
    _LOCAL_FILES: {"pip": ("find-links", "no-index"), "uv": ("find-links", "no-index")},
}
_SWITCHED_OFF = ("none", "", "0", "false", "no", "off", "disabled", "{}", "[]")


def describe_unread() -> str:
    """Say in one sentence which settings are not read, with the remedy. Empty if there is none."""
    unread = {remedy: list(_unread_among(settings)) for remedy, settings in _REMEDIES.items()}
    if has_local_index():
        unread[_LOCAL_FILES].append("an index that is a folder or a flat list")
    parts = [f"{listed(names)} ({remedy})" for remedy, names in unread.items() if names]
    parts += (f"{path} (correct it, as it cannot be parsed)" for path in damaged_files())
    return f"These settings are ignored: {'; '.join(parts)}." if parts else ""


def with_unread_settings(message: str) -> str:
    """Add to the message of a failed request the unread settings, which may be its cause."""
    return f"{message} {describe_unread()}".rstrip()


def _unread_among(settings: dict[str, tuple[str, ...]]) -> Iterator[str]:
    lookups = {"pip": pip_setting, "uv": uv_setting, "conda": _conda_setting}
    for tool, names in settings.items():
        for name in names:
            if _differs_from_default(name, lookups[tool](name)):
                yield f"{tool}'s `{name}`"


def _conda_setting(name: str) -> object:
    in_files = (table[name] for table in conda_tables() if name in table)
    return os.environ.get(f"CONDA_{name.upper()}") or next(in_files, None)


def _differs_from_default(name: str, value: object) -> bool:
    """Whether a setting differs from its default, which is on for `ssl_verify` and else off."""
    usual = ("none", "true", "yes", "1") if name == "ssl_verify" else _SWITCHED_OFF
    return str(value).lower() not in usual
