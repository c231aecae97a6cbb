import pytest

from react_agent.models.embedded import weights

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    return weights.prepare_gguf(SMALL, tmp_path_factory.getbasetemp() / "models")
