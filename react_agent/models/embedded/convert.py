"""From a SmolLM checkpoint to a quantised GGUF file, a tensor at a time and with no torch."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from gguf import MODEL_ARCH, MODEL_ARCH_NAMES, GGMLQuantizationType, GGUFWriter, TokenType, quants
from gguf.tensor_mapping import get_tensor_name_map
from gguf.utility import LocalTensor, SafetensorsLocal

from react_agent.models.embedded.template import chat_template

Kind = GGMLQuantizationType

_ARCHITECTURES = {"smollm3": MODEL_ARCH.SMOLLM3, "llama": MODEL_ARCH.LLAMA}
# The two tokenisers that this module knows, by size, with llama.cpp's names for how they split.
_PRE_TOKENIZERS = {128_256: "smaug-bpe", 49_152: "smollm"}
_END_OF_TURN = "<|im_end|>"
_SMALL = 1_000_000_000  # parameters; below this, four bits cost too much and save little
_ROWS_AT_ONCE = 512
_HEAD_COUNTS = {"attn_q": "num_attention_heads", "attn_k": "num_key_value_heads"}


def can_convert(folder: Path) -> bool:
    """Tell from the JSON files alone, so that it is known before the weights are fetched."""
    try:
        config, tokenizer = _read(folder, "config"), _read(folder, "tokenizer")
        return (
            config["model_type"] in _ARCHITECTURES
            and config["vocab_size"] in _PRE_TOKENIZERS
            and not any(map(config.get, ("rope_scaling", "attention_bias", "quantization_config")))
            and any(token["content"] == _END_OF_TURN for token in tokenizer["added_tokens"])
        )
    except (OSError, ValueError, LookupError):
        return False


def convert(folder: Path, target: Path, progress: Callable[[int, int], None]) -> None:
    config = _read(folder, "config")
    architecture = _ARCHITECTURES[config["model_type"]]
    names = get_tensor_name_map(architecture, config["num_hidden_layers"])
    tensors = {
        name: tensor
        for shard in sorted(folder.glob("model*.safetensors"))
        for key, tensor in SafetensorsLocal(shard).tensors.items()
        if (name := names.get_name(key, try_suffixes=(".weight",)))
    }
    if not tensors:
        raise ValueError("it holds no model*.safetensors")
    total = sum(int(np.prod(tensor.shape)) for tensor in tensors.values())
    kinds = {name: _kind(name, tensor.shape, total) for name, tensor in tensors.items()}

    writer = GGUFWriter(target, MODEL_ARCH_NAMES[architecture])
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, _read(folder, "tokenizer"))
    for name, tensor in tensors.items():
        size = int(np.prod(quants.quant_shape_to_byte_shape(tensor.shape, kinds[name])))
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, kinds[name])
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, (name, tensor) in enumerate(tensors.items(), 1):
            blocks = [quants.quantize(row, kinds[name]) for row in _rows(tensor, name, config)]
            writer.write_tensor_data(np.concatenate(blocks))
            progress(done, len(tensors))
    finally:
        writer.close()


def _read(folder: Path, name: str) -> Any:
    return json.loads((folder / f"{name}.json").read_bytes())


def _kind(name: str, shape: tuple[int, ...], parameters: int) -> Kind:
    if len(shape) == 1:
        return Kind.F32
    return Kind.Q4_0 if name.startswith("blk.") and parameters >= _SMALL else Kind.Q8_0


def _rows(tensor: LocalTensor, name: str, config: dict[str, Any]) -> Iterator[np.ndarray]:
    data = tensor.mmap_bytes().reshape(*tensor.shape[:-1], -1)
    if heads := config.get(_HEAD_COUNTS.get(name.split(".")[-2], "")):
        # llama.cpp rotates neighbouring pairs, where the checkpoint pairs the halves of a head.
        data = data.reshape(heads, 2, -1, data.shape[-1]).swapaxes(1, 2).reshape(data.shape)
    data = np.atleast_2d(data)
    for start in range(0, len(data), _ROWS_AT_ONCE):
        rows = np.array(data[start : start + _ROWS_AT_ONCE])
        yield quants.dequantize(rows, GGMLQuantizationType[tensor.dtype])


def _describe_network(writer: GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base((config.get("rope_parameters") or config)["rope_theta"])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(writer: GGUFWriter, config: dict[str, Any], tokenizer: Any) -> None:
    vocabulary = tokenizer["model"]["vocab"]
    known = {number: (text, TokenType.NORMAL) for text, number in vocabulary.items()}
    for token in tokenizer["added_tokens"]:
        kind = TokenType.CONTROL if token["special"] else TokenType.USER_DEFINED
        known[token["id"]] = token["content"], kind
    tokens = [known.get(at, (f"[PAD{at}]", TokenType.UNUSED)) for at in range(config["vocab_size"])]
    texts, kinds = zip(*tokens, strict=True)
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[config["vocab_size"]])
    writer.add_token_list(texts)
    writer.add_token_types(kinds)
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(texts.index(_END_OF_TURN))
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat_template(can_think="<think>" in texts))
