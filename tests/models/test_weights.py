"""Choosing and converting the embedded model's file."""

import pytest

from react_agent import UsageError
from react_agent.models.embedded import weights


@pytest.mark.parametrize(
    ("wanted", "files"),
    [
        ("", ["m-Q4_K_M.gguf"]),
        ("q8_0", ["m-Q8_0.gguf"]),
        ("m-Q8_0.gguf", ["m-Q8_0.gguf"]),
        ("mtp-m-Q8_0.gguf", ["mtp-m-Q8_0.gguf"]),
        ("BF16", ["m-BF16.gguf"]),
        ("F16", ["big/m-F16-00001-of-00002.gguf", "big/m-F16-00002-of-00002.gguf"]),
    ],
)
def test_one_gguf_file_of_a_repository(wanted, files):
    names = [
        "m-Q8_0.gguf",
        "m-Q4_K_M.gguf",
        "mmproj-F16.gguf",
        "m-BF16.gguf",
        "mtp-m-Q8_0.gguf",
        "big/m-F16-00002-of-00002.gguf",
        "big/m-F16-00001-of-00002.gguf",
    ]
    assert weights.choose_gguf(names, wanted, "x") == files
    with pytest.raises(UsageError, match=r"m-Q8_0\.gguf"):
        weights.choose_gguf(names, "Q2", "x")


def test_f16_is_not_bf16():
    with pytest.raises(UsageError, match="does not name one"):
        weights.choose_gguf(["m-BF16.gguf"], "F16", "x")


def test_other_weights_than_the_adapter_s_are_refused(cli, write):
    write("models/SmolLM3-3B-llama-99e80576.gguf", "GGUF of something else")
    status, _, err = cli("ask", "Who?", "--model", "local")
    assert status == 2
    assert "SHA-256" in err


def test_a_checkpoint_that_cannot_be_converted_is_refused(tmp_path):
    with pytest.raises(UsageError, match="has no GGUF file"):
        weights.prepare_gguf(str(tmp_path), tmp_path / "models")


def test_a_failed_conversion_leaves_nothing_behind(tmp_path, monkeypatch):
    def fail_halfway(checkpoint, draft, progress):
        draft.write_bytes(b"GGUF")
        raise ValueError("A tensor is missing.")

    monkeypatch.setattr("react_agent.models.embedded.convert.can_convert", lambda folder: True)
    monkeypatch.setattr("react_agent.models.embedded.convert.convert", fail_halfway)
    with pytest.raises(UsageError, match="A tensor is missing"):
        weights.prepare_gguf(str(tmp_path), tmp_path / "models")
    assert {path.suffix for path in (tmp_path / "models").iterdir()} <= {".lock"}


@pytest.mark.parametrize(("name", "cause"), [("bad.gguf", "Check "), ("absent.gguf", "no file")])
def test_a_damaged_or_missing_file_is_named(cli, write, name, cause):
    write("bad.gguf", "GGUF")
    status, _, err = cli("ask", "Who?", "--model", f"local:{name}")
    assert status == 2
    assert cause in err
    assert name in err
