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
_UNSUPPORTED_SETTINGS = ("rope_scaling", "attention_bias", "quantization_config")
_END_OF_TURN = "<|im_end|>"
_SMALL = 1_000_000_000  # parameters; below this, four bits cost too much and save little
_ROWS_AT_ONCE = 512
_HEAD_COUNTS = {"attn_q": "num_attention_heads", "attn_k": "num_key_value_heads"}


def can_convert(folder: Path) -> bool:
    """Tell from the JSON files alone, so that it is known before the weights are fetched."""
    try:
        config = _read(folder, "config")
        tokenizer = _read(folder, "tokenizer")
        if config["model_type"] not in _ARCHITECTURES:
            return False
        if config["vocab_size"] not in _PRE_TOKENIZERS:
            return False
        if any(config.get(setting) for setting in _UNSUPPORTED_SETTINGS):
            return False
        return any(token["content"] == _END_OF_TURN for token in tokenizer["added_tokens"])
    except (OSError, ValueError, LookupError):
        return False


def convert(folder: Path, target: Path, progress: Callable[[int, int], None]) -> None:
    """Write the checkpoint in `folder` to the GGUF file `target`."""
    config = _read(folder, "config")
    architecture = _ARCHITECTURES[config["model_type"]]
    tensors = _find_tensors(folder, architecture, config["num_hidden_layers"])
    if not tensors:
        raise ValueError("it holds no model*.safetensors")
    parameters = sum(int(np.prod(tensor.shape)) for tensor in tensors.values())
    kinds = {name: _kind(name, tensor.shape, parameters) for name, tensor in tensors.items()}

    writer = GGUFWriter(target, MODEL_ARCH_NAMES[architecture])
    _describe_network(writer, config)
    _describe_tokenizer(writer, config, _read(folder, "tokenizer"))
    for name, tensor in tensors.items():
        _describe_tensor(writer, name, tensor, kinds[name])
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, (name, tensor) in enumerate(tensors.items(), 1):
            batches = _row_batches(tensor, name, config)
            blocks = [quants.quantize(rows, kinds[name]) for rows in batches]
            writer.write_tensor_data(np.concatenate(blocks))
            progress(done, len(tensors))
    finally:
        writer.close()


def _read(folder: Path, name: str) -> Any:
    return json.loads((folder / f"{name}.json").read_bytes())


def _find_tensors(folder: Path, architecture: MODEL_ARCH, layers: int) -> dict[str, LocalTensor]:
    """Return the checkpoint's tensors by their names in GGUF. Those that have none are left out."""
    gguf_names = get_tensor_name_map(architecture, layers)
    tensors = {}
    for shard in sorted(folder.glob("model*.safetensors")):
        for key, tensor in SafetensorsLocal(shard).tensors.items():
            if name := gguf_names.get_name(key, try_suffixes=(".weight",)):
                tensors[name] = tensor
    return tensors


def _kind(name: str, shape: tuple[int, ...], parameters: int) -> Kind:
    """Choose the precision in which a tensor is stored."""
    if len(shape) == 1:
        return Kind.F32
    if name.startswith("blk.") and parameters >= _SMALL:
        return Kind.Q4_0
    return Kind.Q8_0


def _row_batches(tensor: LocalTensor, name: str, config: dict[str, Any]) -> Iterator[np.ndarray]:
    """Yield a tensor's rows as floats, a batch at a time, in llama.cpp's order."""
    data = tensor.mmap_bytes().reshape(*tensor.shape[:-1], -1)
    role = name.split(".")[-2]  # As attn_q in blk.0.attn_q.weight.
    head_count_setting = _HEAD_COUNTS.get(role, "")
    if heads := config.get(head_count_setting):
        # llama.cpp rotates neighbouring pairs, where the checkpoint pairs the halves of a head.
        halves = data.reshape(heads, 2, -1, data.shape[-1])
        data = halves.swapaxes(1, 2).reshape(data.shape)
    data = np.atleast_2d(data)
    for start in range(0, len(data), _ROWS_AT_ONCE):
        rows = np.array(data[start : start + _ROWS_AT_ONCE])
        yield quants.dequantize(rows, GGMLQuantizationType[tensor.dtype])


def _describe_tensor(writer: GGUFWriter, name: str, tensor: LocalTensor, kind: Kind) -> None:
    byte_shape = quants.quant_shape_to_byte_shape(tensor.shape, kind)
    size = int(np.prod(byte_shape))
    writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, kind)


def _describe_network(writer: GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    rope_settings = config.get("rope_parameters") or config
    writer.add_rope_freq_base(rope_settings["rope_theta"])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(writer: GGUFWriter, config: dict[str, Any], tokenizer: Any) -> None:
    texts, token_types = _vocabulary(tokenizer, config["vocab_size"])
    merges = _merges(tokenizer)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[config["vocab_size"]])
    writer.add_token_list(texts)
    writer.add_token_types(token_types)
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(texts.index(_END_OF_TURN))
    writer.add_add_bos_token(value=False)
    writer.add_chat_template(chat_template(can_think="<think>" in texts))


def _vocabulary(tokenizer: Any, size: int) -> tuple[tuple[str, ...], tuple[TokenType, ...]]:
    """Return the tokens' texts and their types, by id. An id with no token gets a placeholder."""
    known = {}
    for text, token_id in tokenizer["model"]["vocab"].items():
        known[token_id] = (text, TokenType.NORMAL)
    for token in tokenizer["added_tokens"]:
        token_type = TokenType.CONTROL if token["special"] else TokenType.USER_DEFINED
        known[token["id"]] = (token["content"], token_type)
    tokens = []
    for token_id in range(size):
        placeholder = (f"[PAD{token_id}]", TokenType.UNUSED)
        tokens.append(known.get(token_id, placeholder))
    texts, token_types = zip(*tokens, strict=True)
    return texts, token_types


def _merges(tokenizer: Any) -> list[str]:
    """Return each merge as one string, since a tokenizer may store it as a pair."""
    merges = []
    for merge in tokenizer["model"]["merges"]:
        if isinstance(merge, str):
            merges.append(merge)
        else:
            merges.append(" ".join(merge))
    return merges
