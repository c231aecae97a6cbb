"""Train the embedded model's adapter. Run the same command again to resume."""

import argparse
import tomllib
from pathlib import Path

import torch

from react_agent.models.embedded.llama import LlamaModel
from react_agent.models.embedded.weights import prepare_gguf
from react_agent.support.env_vars import EnvVars
from scripts.training.network import Network
from scripts.training.rounds import Round, draw_batches, train


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m scripts.training", description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for checkpoints and round-N.gguf")
    parser.add_argument("--recipe", type=Path, default=Path(__file__).with_name("recipe.toml"))
    parser.add_argument("--start", type=Path, help="an adapter to go on from")
    parser.add_argument("--from-round", type=int, default=1, metavar="N")
    parser.add_argument("--model", default="", help="what follows local:, for another SmolLM")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--dtype", choices=["bfloat16", "float32"], default="bfloat16")
    parser.add_argument("--int8", action="store_true", help="quicker on a CPU that has VNNI")
    return parser.parse_args()


def main() -> None:
    given = read_arguments()
    recipe = tomllib.loads(given.recipe.read_text("utf-8"))
    env_vars = EnvVars.load()
    weights = prepare_gguf(given.model, env_vars.models)
    network = Network(weights, torch.device(given.device), getattr(torch, given.dtype))
    if given.int8:
        network.use_8_bits()
    if given.start:
        network.load_adapter(given.start)
    given.out.mkdir(parents=True, exist_ok=True)

    for number, table in list(enumerate(recipe["round"], 1))[given.from_round - 1 :]:
        adapter = given.out / f"round-{number}.gguf"
        if not adapter.exists():
            plan = Round(**table)
            model = LlamaModel(weights, env_vars.models, 8192)
            batches = draw_batches(plan, model)
            model.server.stop()
            tokens = sum(len(pack.ids) for batch in batches for pack in batch)
            print(f"Round {number}: {len(batches)} steps, {tokens:,} tokens", flush=True)
            checkpoint = adapter.with_suffix(".pt")
            train(network, batches, plan.rate, checkpoint, plan.kept)
            draft = adapter.with_suffix(".draft")
            network.save_adapter(draft)
            draft.replace(adapter)
            checkpoint.unlink(missing_ok=True)
        # The file has 16-bit values. Going on from it makes a resumed run equal an unbroken one.
        network.load_adapter(adapter)
        print(f"Round {number} is in {adapter}", flush=True)


if __name__ == "__main__":
    main()
