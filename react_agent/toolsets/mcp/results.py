"""Turning an MCP tool's result into the text that the model reads."""

from typing import Any

from mcp import types

from react_agent.core.tool import Result
from react_agent.support.text import json_or_text, to_json


def to_result(reply: types.CallToolResult) -> Result:
    texts = [_text_of(block) for block in reply.content if _is_for_the_model(block)]
    data = reply.structured_content
    if data is not None and not _is_in(texts, data):
        texts.append(to_json(data))
    text = "\n".join(texts)
    return Result(text, "failed", "tool_failed") if reply.is_error else Result(text or "OK")


def _is_for_the_model(block: Any) -> bool:
    audience = block.annotations and block.annotations.audience
    return not audience or "assistant" in audience


def _text_of(block: Any) -> str:
    content = getattr(block, "resource", block)
    text: str | None = getattr(content, "text", None)
    placeholder = f"{block.type} {getattr(content, 'uri', '')}".strip()
    return f"[{placeholder}]" if text is None else text


def _is_in(texts: list[str], data: Any) -> bool:
    """Tell whether the texts already hold the data, which an SDK may wrap in "result"."""
    parsed = list(map(json_or_text, texts))
    forms = [data, *data.values()] if isinstance(data, dict) and len(data) == 1 else [data]
    return bool(texts) and any(form in (*texts, *parsed, texts, parsed) for form in forms)
