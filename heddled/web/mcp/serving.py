"""The protocol, in every revision that the SDK speaks."""

from importlib.metadata import version
from typing import Any, cast

from litestar.types import ASGIApp, Receive, Scope, Send
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from msgspec import structs

from heddled.record.errors import HeddledError
from heddled.record.labels import in_words
from heddled.record.limits import REQUEST_BYTES
from heddled.turns.answers import Answer
from heddled.web.mcp.tools import GET_ANSWER, AgentTools, what_next

_VERSION = version("heddled")


def one_exchange(tools: AgentTools) -> ASGIApp:
    """A server for this request alone: no state outlives it, so any process can take the next."""
    manager = StreamableHTTPSessionManager(
        _server(tools), json_response=True, stateless=True, max_request_body_size=REQUEST_BYTES
    )

    async def exchange(scope: Scope, receive: Receive, send: Send) -> None:
        async with manager.run():
            # Litestar and Starlette type the same ASGI values differently.
            await manager.handle_request(*cast(Any, (scope, receive, send)))

    return exchange


def _server(tools: AgentTools) -> Server[Any]:
    async def list_tools(
        _context: ServerRequestContext[Any], _page: object
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool.model_validate(t) for t in tools.listing()])

    async def call_tool(
        _context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if call.name not in (tools.ask, GET_ANSWER):
            known = f"The tools here are {tools.ask} and {GET_ANSWER}."
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool. {known}")
        try:
            return _result(await tools.call(call.name, call.arguments or {}), tools.ask)
        except HeddledError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)

    return Server(
        tools.name,
        version=_VERSION,
        title=in_words(tools.agent.name),
        description=tools.agent.description or None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _result(answer: Answer, ask: str) -> types.CallToolResult:
    said = answer.error or answer.reply or ("" if answer.settled else "It is still working.")
    return types.CallToolResult(
        content=[types.TextContent(text=text) for text in (said, what_next(answer, ask)) if text],
        structured_content={k: v for k, v in structs.asdict(answer).items() if v is not None},
        is_error=answer.status == "error",
    )
