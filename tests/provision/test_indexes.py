import pytest

from paddle_matrix.provision.indexes import conda_channel, package_indexes


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in [
        "UV_DEFAULT_INDEX",
        "UV_INDEX_URL",
        "PIP_INDEX_URL",
        "PIP_CONFIG_FILE",
        "UV_CONFIG_FILE",
    ]:
        monkeypatch.delenv(name, raising=False)
    for name in ("CONDA_CHANNEL_ALIAS", "MAMBA_CHANNEL_ALIAS", "CONDARC"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    return tmp_path


def test_the_index_comes_from_pip_then_uv_then_variables(home, monkeypatch):
    (home / "pip").mkdir()
    (home / "pip/pip.conf").write_text(
        "[global]\nindex-url = http://pip.test\nextra-index-url = http://x.test"
    )
    assert package_indexes() == ["http://pip.test", "http://x.test"]
    (home / "uv").mkdir()
    (home / "uv/uv.toml").write_text('[[index]]\nurl = "http://uv.test"\ndefault = true')
    assert package_indexes()[0] == "http://uv.test"
    monkeypatch.setenv("PIP_INDEX_URL", "http://variable.test")
    assert package_indexes()[0] == "http://variable.test"


@pytest.mark.parametrize(
    "condarc",
    [
        "channel_alias: http://mirror.test/",
        "custom_channels: {conda-forge: 'http://mirror.test'}",
        "channels: [http://mirror.test/conda-forge/]",
    ],
)
def test_the_channel_comes_from_condarc(home, condarc):
    (home / ".condarc").write_text(condarc)
    assert conda_channel() == "http://mirror.test/conda-forge"
