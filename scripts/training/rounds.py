"""One round of training: drawing its sample of the dialogues, and learning it."""

import random
import time
from dataclasses import dataclass
from pathlib import Path

import torch

from react_agent.models.embedded.llama import LlamaModel
from react_agent.support.text import digest
from scripts.training.dialogue_files import FOLDER, World, in_pairs, read_worlds
from scripts.training.network import Network
from scripts.training.packing import Pack, Token, packs_within
from scripts.training.rendering import choose_prompt_set, segments_of, setup_of

_LONGEST_PACK = 1800  # In tokens, each of which takes about 4 MB in training.
_WARM_UP_STEPS = 6
_STEPS_BETWEEN_SAVES = 5

Batch = list[Pack]


@dataclass(frozen=True)
class Round:
    """A round of the recipe. `worlds` says how many to draw from each file. A pair counts once."""

    seed: int
    rate: float
    worlds: dict[str, int]
    kept: float = 1  # The share of its change to the adapter that stays.


def draw_batches(plan: Round, model: LlamaModel, folder: Path = FOLDER) -> list[Batch]:
    """Return a batch for each world or pair. A pair is learnt in one step, as a contrast."""
    rng = random.Random(plan.seed)
    drawn = []
    for name, count in plan.worlds.items():
        drawn += rng.sample(in_pairs(read_worlds(folder / f"{name}.txt")), count)
    rng.shuffle(drawn)
    return [_batch(worlds, model, rng) for worlds in drawn]


def _batch(worlds: list[World], model: LlamaModel, rng: random.Random) -> Batch:
    prompt_set = choose_prompt_set(worlds[0], rng)
    order_seed = rng.random()
    batch = []
    for world in worlds:
        places = range(len(world.tools))
        setup = setup_of(world, prompt_set, random.Random(order_seed).sample(places, len(places)))
        dialogues = []
        for dialogue in world.dialogues:
            tokens = []
            for segment in segments_of(dialogue, setup, model.render):
                tokens += [Token(each, segment.is_learnt) for each in model.tokenize(segment.text)]
            dialogues.append(tokens)
        batch += packs_within(_LONGEST_PACK, dialogues)
    return batch


def train(
    network: Network, batches: list[Batch], rate: float, checkpoint: Path, kept: float = 1
) -> None:
    """Learn each batch once. A run that was stopped goes on from its checkpoint."""
    parameters = list(network.adapter.values())
    before = [parameter.detach().clone() for parameter in parameters]
    optimizer = torch.optim.AdamW(parameters, rate, betas=(0.9, 0.98), weight_decay=0)
    work = digest([rate, [pack.ids.tolist() for batch in batches for pack in batch]])
    done = _resume(checkpoint, work, network, optimizer)
    for step, batch in enumerate(batches[done:], done + 1):
        began = time.monotonic()
        optimizer.param_groups[0]["lr"] = rate * _share_of_rate(step, len(batches))
        loss = _backward(network, batch)
        torch.nn.utils.clip_grad_norm_(parameters, 1)
        optimizer.step()
        optimizer.zero_grad()
        speed = sum(len(pack.ids) for pack in batch) / (time.monotonic() - began)
        print(f"{step}/{len(batches)}: loss {loss:.3f}, {speed:.0f} tokens a second", flush=True)
        if step % _STEPS_BETWEEN_SAVES == 0:
            state = {"adapter": network.adapter, "optimizer": optimizer.state_dict()}
            draft = checkpoint.with_suffix(".draft")
            torch.save(state | {"work": work, "done": step}, draft)
            draft.replace(checkpoint)
    for parameter, start in zip(parameters, before, strict=True):
        parameter.data.lerp_(start, 1 - kept)


def _resume(checkpoint: Path, work: str, network: Network, optimizer: torch.optim.Optimizer) -> int:
    """Load the checkpoint, if there is one, and return the number of steps that are done."""
    if not checkpoint.exists():
        return 0
    saved = torch.load(checkpoint, map_location=network.device)
    if saved["work"] != work:
        raise SystemExit(
            f"The recipe or its dialogues have changed since {checkpoint} was saved. "
            "Undo the change, or delete that file to begin the round again."
        )
    for name, tensor in network.adapter.items():
        tensor.data.copy_(saved["adapter"][name].data)
    optimizer.load_state_dict(saved["optimizer"])
    return saved["done"]


def _backward(network: Network, batch: Batch) -> float:
    """Add up the gradients of the batch's packs, and return its mean loss."""
    learnt = sum(int(pack.is_learnt.sum()) for pack in batch)
    total = 0.0
    for pack in batch:
        loss = network.loss(pack.to(network.device)) / learnt
        loss.backward()
        total += loss.item()
    return total


def _share_of_rate(step: int, steps: int) -> float:
    """Warm up, stay at the full rate, and fall almost to nothing over the last three fifths."""
    remaining = 1 - (step - 1) / steps
    return min(step / _WARM_UP_STEPS, 1, 0.05 + 1.6 * remaining)
