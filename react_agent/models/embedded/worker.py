"""The process that runs llama.cpp's server. It says where it listens, and ends with its parent."""

import json
import os
import secrets
import sys

import xllamacpp


def serve(
    *,
    weights: str,
    adapter: str | None,
    context_window: int,
    threads: int | None,
    prefix_folder: str,
    chat_template: str,
) -> None:
    key = secrets.token_hex()  # Any program on this machine can reach the port.
    params = xllamacpp.CommonParams()
    params.model.path = weights
    params.n_ctx = context_window
    params.slot_save_path = prefix_folder + os.sep
    params.chat_template = chat_template
    params.enable_reasoning = 0  # Our `Thought:` would stand inside an open think block.
    params.verbosity = 1  # Errors only.
    params.api_keys = [key]
    params.ui = False
    params.warmup = False
    if all(device["type"].name.endswith("CPU") for device in xllamacpp.get_device_info()):
        params.fit_params = False  # It reads the file once more, to share it out among GPUs.
    params.n_batch = params.n_ubatch = 256  # A cancelled request is noticed between batches.
    params.cache_ram_mib = 0  # Earlier prompts would pile up. The fixed start is kept on disk.
    # The weights are repacked for the CPU, and a mapped file would be a second copy of them.
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    if adapter:
        params.lora_adapters = [xllamacpp.CommonAdapterLoraInfo(adapter, 1.0)]
    if threads:
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    # No drafting from the prompt: on a CPU, checking a draft costs what its hits save.
    server = xllamacpp.Server(params)
    print(json.dumps({"url": server.listening_address, "key": key}), flush=True)
    sys.stdin.read()
    os._exit(0)  # It does not wait for a reply that nobody will read.


if __name__ == "__main__":
    serve(**json.loads(sys.argv[1]))
