"""The trainer, on a tiny model. These tests need the `train` extra."""

import pytest

torch = pytest.importorskip("torch")

from react_agent.models.embedded.llama import LlamaModel  # noqa: E402
from react_agent.models.protocol import Request  # noqa: E402
from scripts.training import rounds  # noqa: E402
from scripts.training.network import Network  # noqa: E402
from scripts.training.packing import Token, pack, packs_within  # noqa: E402

PROMPT = [Token(number, is_learnt=False) for number in range(10, 30)]
DIALOGUES = [
    [*PROMPT, *(Token(start + step, is_learnt=step % 4 > 1) for step in range(length))]
    for start, length in ((40, 12), (60, 7), (40, 16))
]


@pytest.fixture
def new_network(tiny):
    return lambda: Network(tiny, torch.device("cpu"), torch.float32)


@pytest.fixture
def network(new_network):
    """A network whose adapter is far from doing nothing."""
    network = new_network()
    generator = torch.Generator().manual_seed(1)
    for tensor in network.adapter.values():
        tensor.data.normal_(0, 0.1, generator=generator)
    return network


def test_packed_dialogues_have_the_loss_that_each_has_alone(network):
    alone = sum(network.loss(pack([dialogue])).item() for dialogue in DIALOGUES)
    assert network.loss(pack(DIALOGUES)).item() == pytest.approx(alone, rel=1e-5)
    halves = packs_within(45, DIALOGUES)
    assert len(halves) == 2
    assert sum(network.loss(half).item() for half in halves) == pytest.approx(alone, rel=1e-5)


def test_the_loss_is_that_of_the_learnt_tokens_each_from_those_before_it(network):
    dialogue = DIALOGUES[1]
    expected = 0
    for place, token in enumerate(dialogue):
        if token.is_learnt:
            logits = network.logits(network.hidden_states(pack([dialogue[:place]])))[-1]
            expected -= logits.log_softmax(-1)[token.id].item()
    assert network.loss(pack([dialogue])).item() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("in_8_bits", [False, True])
def test_the_forward_pass_agrees_with_llama_cpp_s(network, new_network, tiny, tmp_path, in_8_bits):
    network.save_adapter(adapter := tmp_path / "adapter.gguf")
    model = LlamaModel(tiny, tmp_path, 512, threads=1, adapter=adapter)
    ids = list(model.tokenize("Thought: 雪国, by whom?"))
    request = Request.from_text("", wants_adapter=True)
    events = model._stream(request, prompt=ids, n_predict=1, n_probs=50, logit_bias=[[1, 99]])
    model.server.stop()
    (step,) = next(filter(None, (event.get("completion_probabilities") for event in events)))

    def largest_gap(network):
        states = network.hidden_states(pack([[Token(each, False) for each in ids]]))
        ours = network.logits(states)[-1].log_softmax(-1)
        return max(abs(ours[top["id"]].item() - top["logprob"]) for top in step["top_logprobs"])

    if in_8_bits:
        network.use_8_bits()
    assert largest_gap(network) < (0.4 if in_8_bits else 0.25)
    assert largest_gap(new_network()) > 1


def test_gradients_in_8_bits_point_the_same_way(network):
    def gradient():
        parts = torch.autograd.grad(network.loss(pack(DIALOGUES)), list(network.adapter.values()))
        return torch.cat([part.flatten() for part in parts])

    exact = gradient()
    network.use_8_bits()
    assert torch.cosine_similarity(exact, gradient(), dim=0) > 0.99


def test_a_round_can_keep_half_of_its_change(new_network, tmp_path):
    start, whole, half = new_network(), new_network(), new_network()
    rounds.train(whole, [[pack(DIALOGUES)]] * 2, 0.01, tmp_path / "whole.pt")
    rounds.train(half, [[pack(DIALOGUES)]] * 2, 0.01, tmp_path / "half.pt", kept=0.5)
    for name, tensor in half.adapter.items():
        assert not torch.equal(whole.adapter[name], start.adapter[name])
        assert torch.allclose(tensor, (start.adapter[name] + whole.adapter[name]) / 2, atol=1e-6)


def test_a_stopped_round_resumes_to_the_same_adapter(new_network, tmp_path, monkeypatch):
    batches = [[pack([DIALOGUES[step % 3]])] for step in range(9)]
    unbroken = new_network()
    before = unbroken.loss(pack(DIALOGUES)).item()
    rounds.train(unbroken, batches, 0.01, tmp_path / "unbroken.pt")
    assert unbroken.loss(pack(DIALOGUES)).item() < 0.9 * before

    backward = rounds._backward

    def stop_at_the_seventh(network, batch):
        if batch is batches[6]:
            raise KeyboardInterrupt
        return backward(network, batch)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(rounds, "_backward", stop_at_the_seventh)
        rounds.train(new_network(), batches, 0.01, tmp_path / "round.pt")
    with pytest.raises(SystemExit, match="have changed"):
        rounds.train(new_network(), batches[1:], 0.01, tmp_path / "round.pt")
    resumed = new_network()
    rounds.train(resumed, batches, 0.01, tmp_path / "round.pt")
    for name, tensor in unbroken.adapter.items():
        assert torch.allclose(resumed.adapter[name], tensor, atol=1e-5)
