"""A SmolLM3 of four layers with random weights, which llama.cpp really runs."""

import json
import struct

import gguf
import numpy as np

from react_agent.models.embedded.weights import prepare_gguf

WIDTH = 64
CONFIG = {
    "model_type": "smollm3",
    "vocab_size": 49_152,
    "num_hidden_layers": 4,
    "hidden_size": WIDTH,
    "intermediate_size": 128,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 4096,
    "rms_norm_eps": 1e-6,
    "rope_theta": 10_000.0,
    "bos_token_id": 257,
}
_MATRICES = {
    "self_attn.q_proj": (WIDTH, WIDTH),
    "self_attn.k_proj": (WIDTH // 2, WIDTH),
    "self_attn.v_proj": (WIDTH // 2, WIDTH),
    "self_attn.o_proj": (WIDTH, WIDTH),
    "mlp.gate_proj": (128, WIDTH),
    "mlp.up_proj": (128, WIDTH),
    "mlp.down_proj": (WIDTH, 128),
}


def make_tiny_model(folder):
    """Write a checkpoint, and return the GGUF file that the product converts it to."""
    rng = np.random.default_rng(0)
    tensors = {"model.embed_tokens": rng.normal(0, 0.2, (CONFIG["vocab_size"], WIDTH))}
    tensors["model.norm"] = np.ones(WIDTH)
    for layer in range(CONFIG["num_hidden_layers"]):
        for name, shape in _MATRICES.items():
            tensors[f"model.layers.{layer}.{name}"] = rng.normal(0, 0.12, shape)
        for name in ("input_layernorm", "post_attention_layernorm"):
            tensors[f"model.layers.{layer}.{name}"] = rng.normal(1, 0.1, WIDTH)
    (checkpoint := folder / "tiny").mkdir()
    (checkpoint / "config.json").write_text(json.dumps(CONFIG))
    (checkpoint / "tokenizer.json").write_text(json.dumps(_byte_tokenizer()))
    (checkpoint / "model.safetensors").write_bytes(_safetensors(tensors))
    return prepare_gguf(str(checkpoint), folder)


def write_random_adapter(path, seed):
    rng = np.random.default_rng(seed)
    writer = gguf.GGUFWriter(path, "smollm3")
    writer.add_type("adapter")
    writer.add_string("adapter.type", "lora")
    writer.add_float32("adapter.lora.alpha", 16)
    for name, shape in (("lora_a", (8, WIDTH)), ("lora_b", (WIDTH, 8))):
        values = rng.normal(0, 0.2, shape).astype(np.float16)
        writer.add_tensor(f"blk.1.attn_output.weight.{name}", values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def _byte_tokenizer():
    """Return a tokenizer with a token for each byte, spelt as GPT-2 spells them."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    letters = [*map(chr, printable), *map(chr, range(256, 512 - len(printable))), "zz"]
    added = [
        {"id": number, "content": text, "special": True}
        for number, text in enumerate(("<|im_start|>", "<|im_end|>"), len(letters))
    ]
    vocabulary = {letter: number for number, letter in enumerate(letters)}
    return {"model": {"vocab": vocabulary, "merges": ["z z"]}, "added_tokens": added}


def _safetensors(tensors):
    header = {}
    data = b""
    for name, values in tensors.items():
        start = len(data)
        data += values.astype(np.float32).tobytes()
        place = {"shape": values.shape, "data_offsets": [start, len(data)]}
        header[f"{name}.weight"] = {"dtype": "F32"} | place
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data
