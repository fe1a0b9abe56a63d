"""How a container is given a card, by what its engine says of itself."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from paddle_matrix.config.matrix import Limits
from paddle_matrix.errors import Unavailable
from paddle_matrix.planning.gpus import Gpu
from paddle_matrix.provision.layers.engine import Engine
from paddle_matrix.provision.layers.images import Images
from paddle_matrix.runtimes import nvidia
from paddle_matrix.runtimes.docker import DockerRuntime, GpuRequests

CARD = Gpu(1, "GPU-b", "T4", "535.1", "7.5")
PODMAN = {"BuildahVersion": "1.43.1", "ServerVersion": "5.8.2"}


def engine_with(info):
    engine = Engine.__new__(Engine)
    engine.is_local, engine.info = True, info
    return engine


def listing(*names):
    return {"DiscoveredDevices": [{"ID": f"nvidia.com/gpu={name}"} for name in names]}


@pytest.mark.parametrize(
    ("info", "cdi", "asked_for"),
    [
        ({}, None, "GPU-b"),
        (listing("all", "1", "GPU-b"), None, "nvidia.com/gpu=GPU-b"),
        (listing("all", "0", "1"), None, "nvidia.com/gpu=1"),
        (listing("all"), None, "nvidia.com/gpu=all"),  # WSL 2
        (listing("all", "1"), False, "GPU-b"),
        ({}, True, "nvidia.com/gpu=all"),
        (PODMAN, None, "nvidia.com/gpu=all"),
    ],
)
def test_a_card_is_asked_for_by_a_name_that_the_engine_knows(info, cdi, asked_for):
    request = GpuRequests(engine_with(info), cdi).request(CARD)
    assert request.device_ids == [asked_for]
    assert (request.driver == "cdi") == ("=" in asked_for)


def test_a_podman_that_would_ignore_the_request_is_refused():
    with pytest.raises(Unavailable, match=r"Upgrade it to 5\.4"):
        GpuRequests(engine_with(PODMAN | {"ServerVersion": "4.9.4-rhel"})).request(CARD)


def test_podman_is_the_same_machine_whatever_id_it_makes_up():
    one, other = (DockerRuntime(engine_with(PODMAN | {"ID": name})) for name in "ab")
    assert one.identity == other.identity


@pytest.mark.parametrize(
    ("info", "tag", "is_ours"),
    [
        (PODMAN, "hub.test/library/paddle-matrix:a-1", True),
        (PODMAN, "localhost/paddle-matrix:a-1", True),
        (PODMAN, "registry.test/team/paddle-matrix:a-1", False),
        ({}, "registry.test/library/paddle-matrix:a-1", False),
    ],
)
def test_a_tag_is_found_under_the_name_that_the_engine_gives_it(monkeypatch, info, tag, is_ours):
    api = SimpleNamespace(images=lambda **_: [{"RepoTags": [tag]}], close=lambda: None)
    monkeypatch.setattr(Engine, "client", lambda _: api)
    assert Images(engine_with(info)).find(SimpleNamespace(key="1")) == (tag if is_ours else None)


@pytest.mark.parametrize(
    ("info", "has_module", "asks_a_container"),
    [({}, True, True), ({"Runtimes": {"nvidia": {}}}, False, True), ({}, False, False)],
)
def test_a_runner_in_a_container_finds_the_cards_of_its_engine(
    monkeypatch, tmp_path, info, has_module, asks_a_container
):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(nvidia, "_DRIVER_SIGNS", [tmp_path] * has_module)
    monkeypatch.setattr(DockerRuntime, "_list_gpus_in_container", lambda *_: [CARD])
    runtime = DockerRuntime(engine_with(info))
    if asks_a_container:
        assert runtime.find_gpus(None) == [CARD]
    else:
        with pytest.raises(Unavailable, match="No NVIDIA GPU was found"):
            runtime.find_gpus(None)


@pytest.mark.parametrize(
    ("info", "visible"), [({}, None), (listing("all", "1"), None), (listing("all"), "GPU-b")]
)
def test_a_container_that_gets_every_card_sees_only_its_own(monkeypatch, info, visible):
    api = Mock()
    monkeypatch.setattr(Engine, "client", lambda _: api)
    DockerRuntime(engine_with(info)).start("image", [], Limits(), CARD)
    variables = api.create_container.call_args.kwargs["environment"]
    assert variables.get("CUDA_VISIBLE_DEVICES") == visible


def test_podman_without_cdi_is_refused_since_it_would_give_no_card():
    with pytest.raises(Unavailable, match="only through CDI"):
        GpuRequests(engine_with(PODMAN), cdi=False).request(CARD)


@pytest.mark.parametrize("output", ["", "Segmentation fault", '{"cards": []}'])
def test_a_probe_that_lists_no_card_finds_none(output):
    with pytest.raises(Unavailable, match="nvidia-smi fails in it"):
        nvidia.cards_in_container(output)
