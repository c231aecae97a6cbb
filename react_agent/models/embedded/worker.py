"""The process that runs llama.cpp's server. It says where it listens, and ends with its parent."""

import json
import os
import secrets
import sys

import xllamacpp


def serve(model: str, context: int, prefix_folder: str, chat_template: str) -> None:
    key = secrets.token_hex()  # any program on this machine can reach the port
    params = xllamacpp.CommonParams()
    params.model.path, params.n_ctx, params.slot_save_path = model, context, prefix_folder + os.sep
    params.chat_template = chat_template
    params.verbosity = 1  # errors
    params.api_keys, params.ui, params.warmup = [key], False, False
    params.n_batch = params.n_ubatch = 256  # a cancelled request is noticed between batches
    params.cache_ram_mib = 0  # earlier prompts would pile up; the fixed start is kept on disk
    # The weights are repacked for the CPU, and a mapped file would be a second copy of them.
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    # llama.cpp takes every physical core, even those that a container is kept off.
    mine = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    if mine and mine != os.cpu_count():
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = mine
    # No drafting from the prompt: on a CPU, checking a draft costs what its hits save.
    server = xllamacpp.Server(params)
    print(json.dumps({"url": server.listening_address, "key": key}), flush=True)
    sys.stdin.read()
    os._exit(0)  # without waiting for a reply that nobody will read


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]), *sys.argv[3:5])
