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
from react_agent.toolsets.results import as_result, validation_causes

_UNSET = object()

# By an argument's name: where the host gets its value, and whether it has a default.
_Injected = dict[str, tuple[Source, bool]]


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
            text = next(iter(arguments.values()), "")
            return as_result(_invoke(tool, text))
        if injected:
            return _run_with_host_values(tool, arguments, injected)
        return as_result(_invoke(tool, arguments))

    parameters = references.parameters(declared)
    has_one_argument = len(parameters["properties"]) == 1  # It is shown as LangChain spells it.
    shown = declared if has_one_argument else parameters
    return ReadyTool(
        key=tool.name,
        run=validated(parameters, run),
        parameters=shown,
        description=tool.description,
        return_direct=tool.return_direct,
        labels={"tags": tool.tags, "metadata": tool.metadata},
        schema_is_final=has_one_argument,
        takes_bare_text=is_bare,
    )


def _injected(tool: Any) -> _Injected:
    """Return the source of each argument that the host supplies, and whether it has a default."""
    code = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
    injected: _Injected = {}
    for owner in (code, tool.args_schema):
        signature = signature_of(owner) if callable(owner) else None
        if not signature:
            continue
        for name, parameter in signature.parameters.items():
            source = source_of(parameter.annotation)
            if source and source != "config":  # LangChain passes the config itself.
                has_default = parameter.default is not Parameter.empty
                injected[name] = (source, has_default)
    return injected


def _without(schema: Any, hidden: _Injected) -> dict[str, Any]:
    """Return the schema without the hidden arguments, and closed so that none can be sent."""
    properties = schema["properties"]
    shown = {name: field for name, field in properties.items() if name not in hidden}
    required = [name for name in schema.get("required", ()) if name not in hidden]
    return {**schema, "properties": shown, "required": required, "additionalProperties": False}


def _with_untyped_runtime(tool: Any, injected: _Injected) -> Any:
    """Stop pydantic from checking a ToolRuntime, since its warning would print the context."""
    from pydantic import create_model

    schema = tool.args_schema
    fields: dict[str, Any] = {}
    for name, (source, _) in injected.items():
        if source == "runtime" and name in getattr(schema, "model_fields", ()):
            fields[name] = (Any, None)
    if not fields:
        return tool
    looser = create_model(schema.__name__, __base__=schema, **fields)
    return tool.model_copy(update={"args_schema": looser})


def _run_with_host_values(tool: Any, sent: Arguments, injected: _Injected) -> Result:
    from pydantic import ValidationError

    arguments = dict(sent)
    for name, (source, has_default) in injected.items():
        default = _UNSET if has_default else Parameter.empty
        value = host_value(name, source, default)
        if value is not _UNSET:
            arguments[name] = value
    needs_call_id = any(source == "call_id" for source, _ in injected.values())
    try:
        if not needs_call_id:
            return as_result(_invoke(tool, arguments))
        # LangChain takes the id only from a whole call, and then returns a message.
        call_id = current_host.get().call_id or ""
        call = {"type": "tool_call", "args": arguments, "id": call_id, "name": tool.name}
        reply = _invoke(tool, call)
        return as_result(getattr(reply, "content", reply))
    except ValidationError as error:
        # Its own text quotes the input, which holds the host's values.
        message = " ".join(validation_causes(error))
        raise ValueError(message).with_traceback(error.__traceback__) from None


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
        has_async = tool.coroutine
        has_sync = tool.func
    else:
        has_async = type(tool)._arun is not BaseTool._arun
        has_sync = "NotImplementedError" not in tool._run.__code__.co_names
    if not has_async:
        return False
    return bool(callers_loop.get()) or not has_sync


def _config_without_own_events() -> Any:
    """Return the current config for a tool that the executor has already reported to callbacks."""
    from langchain_core.runnables import ensure_config

    config: Any = ensure_config()
    if hasattr(config.get("callbacks"), "handlers"):
        config["callbacks"] = config["callbacks"].copy()
        config["callbacks"].handlers = []  # What the tool itself calls is still reported.
    return config
