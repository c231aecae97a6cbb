"""An MCP server's reply to a call, as the text that a model reads."""

from typing import Any

from mcp import types

from react_agent.core.tool import Result
from react_agent.support.text import json_or_text, to_json


def to_result(reply: types.CallToolResult) -> Result:
    """Join the reply's blocks, and add its structured data unless they already hold that."""
    texts = [_text_of(block) for block in reply.content if _is_for_the_model(block)]
    data = reply.structured_content
    if data is not None and not _already_holds(texts, data):
        texts.append(to_json(data))
    text = "\n".join(texts)
    if reply.is_error:
        return Result(text, outcome="failed", message="tool_failed")
    if not text:
        return Result(message="empty_result")
    return Result(text)


def _is_for_the_model(block: Any) -> bool:
    if not block.annotations:
        return True
    audience = block.annotations.audience
    return not audience or "assistant" in audience


def _text_of(block: Any) -> str:
    """Return a block's text, or a placeholder for one that has none, such as an image."""
    content = getattr(block, "resource", block)
    text: str | None = getattr(content, "text", None)
    if text is not None:
        return text
    uri = getattr(content, "uri", "")
    placeholder = f"{block.type} {uri}".strip()
    return f"[{placeholder}]"


def _already_holds(texts: list[str], data: Any) -> bool:
    """Tell whether the texts already hold the data, which an SDK may wrap in "result"."""
    if not texts:
        return False
    forms = [data]
    if isinstance(data, dict) and len(data) == 1:
        forms.extend(data.values())
    parsed = [json_or_text(text) for text in texts]
    # The data may be one block, or a list with a block for each item.
    held = [*texts, *parsed, texts, parsed]
    return any(form in held for form in forms)
