"""Fetching a model, with the hub's real client against a stand-in hub."""

import hashlib
import os
import time
from pathlib import Path

import pytest

from tests.fakes.server import Raw
from tests.fakes.turns import wait_until

COMMIT = "a" * 40
TOKEN = "hf_tokenThatMustStayHidden"
FILES = {"m-Q4_K_M.gguf": b"GGUF, but damaged", "mtp-m-Q4_K_M.gguf": b"a drafter"}


def hub_reply(request):
    if "/tree/" in request.path:
        entries = (
            {"type": "file", "path": name, "size": len(data), "oid": COMMIT}
            for name, data in FILES.items()
        )
        return Raw(body=list(entries))
    data = FILES.get(request.path.rpartition("/")[2])
    if data is None:
        return Raw(404)
    headers = {"ETag": hashlib.sha1(data).hexdigest(), "X-Repo-Commit": COMMIT}
    return Raw(body=data, headers=headers)


@pytest.fixture
def ask(spawn, world, monkeypatch, tmp_path):
    """Start a question. The hub's client reads its settings once, so it needs a new process."""
    for name in [name for name in os.environ if name.startswith("HF_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_ENDPOINT", f"{world.url}/hub")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    world.always["hub"] = hub_reply
    return lambda *options: spawn("ask", "Who?", "--model", "local:owner/m", *options)


def files_in(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return [path.relative_to(folder).as_posix() for path in files if path.suffix != ".lock"]


def test_a_file_is_fetched_once_with_the_token_of_an_env_file(ask, world, write):
    write("keys.env", f"HF_TOKEN={TOKEN}")
    assert "m-Q4_K_M.gguf" in ask("--env-file", "keys.env").communicate()[1]
    assert files_in("models") == ["hub/owner/m/m-Q4_K_M.gguf"]
    about_the_model = [seen for seen in world.seen["hub"] if "owner/m" in seen.path]
    assert {seen.headers["Authorization"] for seen in about_the_model} == {f"Bearer {TOKEN}"}
    world.seen.clear()
    assert "m-Q4_K_M.gguf" in ask().communicate()[1]
    assert not world.seen["hub"]


def test_a_kill_in_the_download_leaves_nothing(ask, world):
    def stalling(request):
        if request.method == "GET" and request.path.endswith(".gguf"):
            time.sleep(60)
        return hub_reply(request)

    world.always["hub"] = stalling
    child = ask()
    wait_until(lambda: list(Path("models").rglob("*.incomplete")))
    child.kill()
    wait_until(lambda: not list(Path("models").glob("unfinished-*")))
    assert not files_in("models")
    assert not list(Path("hf").rglob("*.incomplete"))


def test_offline_the_cache_of_the_hub_s_client_is_used(ask, world, write, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "HF_HUB_OFFLINE is set" in ask().communicate()[1]
    cached = write(f"hf/hub/models--owner--m/snapshots/{COMMIT}/m-Q4_K_M.gguf", "GGUF")
    assert f"Check {cached}" in ask().communicate()[1]
    assert not world.seen["hub"]


@pytest.mark.parametrize(
    ("reply", "cure"),
    [
        (Raw(403, headers={"X-Error-Code": "GatedRepo"}), "Accept its terms"),
        (Raw(404, headers={"X-Error-Code": "RepoNotFound"}), "Check the name"),
        (Raw(body=[{"type": "file", "path": "m.gguf", "size": 10**18, "oid": "a"}]), "space"),
    ],
)
def test_a_failure_names_its_cause_and_cure(ask, world, reply, cure):
    world.always["hub"] = reply
    child = ask()
    assert cure in child.communicate()[1]
    assert child.returncode == 2
