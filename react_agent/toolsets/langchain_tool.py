"""A LangChain tool as one of ours."""

from inspect import Parameter
from typing import Any

from react_agent.core.host import current_host
from react_agent.core.tool import Arguments, ReadyTool, Result, validated
from react_agent.prompting.listing import Renderer
from react_agent.schemas import references
from react_agent.schemas.walking import object_schema
from react_agent.toolsets.functions import signature_of
from react_agent.toolsets.host_arguments import Source, host_value, source_of
from react_agent.toolsets.results import as_result

_UNSET = object()


def langchain_tool(tool: Any, renderer: Renderer) -> ReadyTool:
    from langchain_core.utils.function_calling import convert_to_openai_function

    declared = convert_to_openai_function(tool)["parameters"]
    # LangChain makes up this name for the text of a tool that has no schema.
    takes_text = list(declared.get("properties", ())) == ["__arg1"]
    is_bare = takes_text and renderer.demand_only_what_is_needed
    if is_bare:
        declared = object_schema(input="string")
    if injected := _injected(tool):
        declared = _without(declared, injected)
        tool = _with_untyped_runtime(tool, injected)

    def run(arguments: Arguments) -> Result:
        if takes_text:
            return as_result(_invoke(tool, next(iter(arguments.values()), "")))
        if injected:
            return _run_with_host_values(tool, arguments, injected)
        return as_result(_invoke(tool, arguments))

    parameters = references.parameters(declared)
    has_one_argument = len(parameters["properties"]) == 1  # It is shown as LangChain spells it.
    return ReadyTool(
        tool.name,
        validated(parameters, run),
        declared if has_one_argument else parameters,
        tool.description,
        return_direct=tool.return_direct,
        labels={"tags": tool.tags, "metadata": tool.metadata},
        schema_is_final=has_one_argument,
        takes_bare_text=is_bare,
    )


def _injected(tool: Any) -> dict[str, tuple[Source, bool]]:
    """Return the source of each argument that the host supplies, and whether it has a default."""
    code = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
    injected: dict[str, tuple[Source, bool]] = {}
    for owner in (code, tool.args_schema):
        signature = signature_of(owner) if callable(owner) else None
        for name, part in signature.parameters.items() if signature else ():
            source = source_of(part.annotation)
            if source and source != "config":  # LangChain passes the config itself.
                injected[name] = source, part.default is not Parameter.empty
    return injected


def _without(schema: Any, hidden: dict[str, Any]) -> dict[str, Any]:
    fields = {name: field for name, field in schema["properties"].items() if name not in hidden}
    required = [name for name in schema.get("required", ()) if name not in hidden]
    return {**schema, "properties": fields, "required": required, "additionalProperties": False}


def _with_untyped_runtime(tool: Any, injected: dict[str, tuple[Source, bool]]) -> Any:
    """Stop pydantic from checking a ToolRuntime, since its warning would print the context."""
    from pydantic import create_model

    schema = tool.args_schema
    fields: dict[str, Any] = {
        name: (Any, None)
        for name, (source, _) in injected.items()
        if source == "runtime" and name in getattr(schema, "model_fields", ())
    }
    if not fields:
        return tool
    looser = create_model(schema.__name__, __base__=schema, **fields)
    return tool.model_copy(update={"args_schema": looser})


def _run_with_host_values(
    tool: Any, sent: Arguments, injected: dict[str, tuple[Source, bool]]
) -> Result:
    from pydantic import ValidationError

    arguments = dict(sent)
    for name, (source, has_default) in injected.items():
        value = host_value(name, source, _UNSET if has_default else Parameter.empty)
        if value is not _UNSET:
            arguments[name] = value
    try:
        if all(source != "call_id" for source, _ in injected.values()):
            return as_result(_invoke(tool, arguments))
        # LangChain takes the id only from a whole call, and then returns a message.
        call = {"type": "tool_call", "args": arguments, "id": current_host.get().call_id or ""}
        reply = _invoke(tool, call | {"name": tool.name})
        return as_result(getattr(reply, "content", reply))
    except ValidationError as error:
        # Its own text quotes the input, which holds the host's values.
        causes = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors())
        raise ValueError(" ".join(causes)).with_traceback(error.__traceback__) from None


def _invoke(tool: Any, given: Any) -> Any:
    config = _config_without_own_events()
    if not _runs_async(tool):
        return tool.invoke(given, config)
    from react_agent.support.event_loops import wait_for

    return wait_for(tool.ainvoke(given, config))


def _runs_async(tool: Any) -> bool:
    """Choose without trying, since a call that fails half way may have had its effect."""
    from langchain_core.tools import BaseTool

    from react_agent.support.event_loops import callers_loop

    if hasattr(tool, "coroutine"):
        has_async, has_sync = tool.coroutine, tool.func
    else:
        has_async = type(tool)._arun is not BaseTool._arun
        has_sync = "NotImplementedError" not in tool._run.__code__.co_names
    return bool(has_async and (callers_loop.get() or not has_sync))


def _config_without_own_events() -> Any:
    """Return the current config for a tool that the executor has already reported to callbacks."""
    from langchain_core.runnables import ensure_config

    config: Any = ensure_config()
    if hasattr(config.get("callbacks"), "handlers"):
        config["callbacks"] = config["callbacks"].copy()
        config["callbacks"].handlers = []  # What the tool itself calls is still reported.
    return config
