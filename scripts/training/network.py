"""The forward pass of a GGUF model with a LoRA adapter, in llama.cpp's own layout."""

import math
from pathlib import Path

import gguf
import numpy as np
import torch
from torch.nn import functional

from scripts.training.int8 import Int8Matrix
from scripts.training.packing import Block, Pack

RANK = 8
ALPHA = 16
_ADAPTED = ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down")


class Network:
    """The quantised weights that users run, frozen, and an adapter on their upper two thirds."""

    def __init__(self, path: Path, device: torch.device, dtype: torch.dtype) -> None:
        reader = gguf.GGUFReader(path)
        self.architecture = reader.fields["general.architecture"].contents()

        def setting(name: str) -> int:
            return reader.fields[f"{self.architecture}.{name}"].contents()

        self.layers = setting("block_count")
        self.head_size = setting("embedding_length") // setting("attention.head_count")
        self.rope_base = setting("rope.freq_base")
        self.epsilon = setting("attention.layer_norm_rms_epsilon")
        self.device = device
        self.dtype = dtype
        self.weights = {}
        for tensor in reader.tensors:
            values = np.array(gguf.quants.dequantize(tensor.data, tensor.tensor_type))
            self.weights[tensor.name] = torch.from_numpy(values).to(device, dtype)
        self.adapter = self._new_adapter()
        self._in_8_bits: dict[str, Int8Matrix] = {}

    def use_8_bits(self) -> None:
        """Multiply by the frozen matrices of every layer in 8 bits."""
        for layer in range(self.layers):
            for part in _ADAPTED:
                name = f"blk.{layer}.{part}"
                self._in_8_bits[name] = Int8Matrix(self.weights.pop(f"{name}.weight"))

    def loss(self, pack: Pack) -> torch.Tensor:
        """Return the cross-entropy, summed over the tokens that are learnt."""
        before_learnt = self.hidden_states(pack)[:-1][pack.is_learnt[1:]]
        wanted = pack.ids[pack.is_learnt]
        return functional.cross_entropy(self.logits(before_learnt), wanted, reduction="sum")

    def hidden_states(self, pack: Pack) -> torch.Tensor:
        blocks = pack.attention_blocks()
        rotations = self._rotations(pack.positions)
        states = self.weights["token_embd.weight"][pack.ids].float()
        for layer in range(self.layers):
            states = states + self._attention(states, layer, rotations, blocks)
            states = states + self._feed_forward(states, layer)
        return states

    def logits(self, states: torch.Tensor) -> torch.Tensor:
        # SmolLM uses its embeddings as its output layer too.
        return self._linear(self._norm(states, "output_norm"), "token_embd").float()

    def load_adapter(self, path: Path) -> None:
        for tensor in gguf.GGUFReader(path).tensors:
            self.adapter[tensor.name].data.copy_(torch.from_numpy(np.array(tensor.data)))

    def save_adapter(self, path: Path) -> None:
        writer = gguf.GGUFWriter(path, self.architecture)
        writer.add_type("adapter")
        writer.add_string("adapter.type", "lora")
        writer.add_float32("adapter.lora.alpha", ALPHA)
        for name, tensor in self.adapter.items():
            writer.add_tensor(name, tensor.detach().cpu().half().numpy())
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()

    def _new_adapter(self) -> dict[str, torch.Tensor]:
        """Return an adapter that changes nothing yet. Layers below it need no backward pass."""
        generator = torch.Generator().manual_seed(0)
        adapter = {}
        for layer in range(self.layers // 3, self.layers):
            for part in _ADAPTED:
                name = f"blk.{layer}.{part}.weight"
                outputs, inputs = self.weights[name].shape
                bound = 1 / math.sqrt(inputs)
                down = torch.empty(RANK, inputs).uniform_(-bound, bound, generator=generator)
                adapter[f"{name}.lora_a"] = down
                adapter[f"{name}.lora_b"] = torch.zeros(outputs, RANK)
        return {name: each.to(self.device).requires_grad_() for name, each in adapter.items()}

    def _attention(
        self, states: torch.Tensor, layer: int, rotations: torch.Tensor, blocks: list[Block]
    ) -> torch.Tensor:
        normed = self._norm(states, f"blk.{layer}.attn_norm")

        def heads(part: str) -> torch.Tensor:
            projected = self._linear(normed, f"blk.{layer}.{part}")
            return projected.view(1, len(states), -1, self.head_size).transpose(1, 2)

        queries = heads("attn_q")
        keys = heads("attn_k")
        has_no_positions = self.architecture == "smollm3" and layer % 4 == 3
        if not has_no_positions:
            queries = _rotated(queries, rotations)
            keys = _rotated(keys, rotations)
        values = heads("attn_v")
        mixed = [
            functional.scaled_dot_product_attention(
                queries[:, :, own],
                keys[:, :, visible],
                values[:, :, visible],
                mask,
                enable_gqa=True,
            )
            for own, visible, mask in blocks
        ]
        joined = torch.cat(mixed, dim=2).transpose(1, 2).reshape(len(states), -1)
        return self._linear(joined, f"blk.{layer}.attn_output")

    def _feed_forward(self, states: torch.Tensor, layer: int) -> torch.Tensor:
        normed = self._norm(states, f"blk.{layer}.ffn_norm")
        gate = functional.silu(self._linear(normed, f"blk.{layer}.ffn_gate"))
        up = self._linear(normed, f"blk.{layer}.ffn_up")
        return self._linear(gate * up, f"blk.{layer}.ffn_down")

    def _linear(self, inputs: torch.Tensor, name: str) -> torch.Tensor:
        if name in self._in_8_bits:
            outputs = self._in_8_bits[name](inputs)
        else:
            outputs = functional.linear(inputs, self.weights[f"{name}.weight"])
        if f"{name}.weight.lora_a" not in self.adapter:
            return outputs
        down = self.adapter[f"{name}.weight.lora_a"].to(self.dtype)
        up = self.adapter[f"{name}.weight.lora_b"].to(self.dtype)
        return outputs.addmm_(functional.linear(inputs, down), up.T, alpha=ALPHA / RANK)

    def _norm(self, states: torch.Tensor, name: str) -> torch.Tensor:
        scale = self.weights[f"{name}.weight"].float()
        return functional.rms_norm(states, scale.shape, scale, self.epsilon).to(self.dtype)

    def _rotations(self, positions: torch.Tensor) -> torch.Tensor:
        """Return the rotary embedding of each position, as complex numbers of length 1."""
        exponents = torch.arange(0, self.head_size, 2, device=self.device) / self.head_size
        angles = positions[:, None] * self.rope_base**-exponents
        return torch.polar(torch.ones_like(angles), angles)


def _rotated(heads: torch.Tensor, rotations: torch.Tensor) -> torch.Tensor:
    pairs = torch.view_as_complex(heads.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * rotations).flatten(-2).to(heads.dtype)
