"""The process that runs mistral.rs: a request and a reply are each a line of JSON."""

import json
import sys
from pathlib import Path
from typing import Any

from mistralrs import CompletionRequest, ModelDType, Runner, Which


def serve(folder: Path) -> None:
    shards = sorted(shard.name for shard in folder.glob("*.uqff"))
    which: Any = Which.Plain(model_id=str(folder), from_uqff=shards, dtype=ModelDType.F32)
    runner = Runner(which=which, max_seqs=1)
    _reply(context=runner.max_sequence_length())
    for line in sys.stdin:
        request = CompletionRequest(model="default", **json.loads(line))
        try:
            reply = runner.send_completion_request(request)
        except ValueError as error:
            _reply(error=str(error).partition("\n")[0])
        else:
            _reply(
                text=reply.choices[0].text,
                input_tokens=reply.usage.prompt_tokens,
                output_tokens=reply.usage.completion_tokens,
                truncated=reply.choices[0].finish_reason == "length",
            )


def _reply(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
