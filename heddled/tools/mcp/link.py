"""One connection to one server. Whatever goes wrong on it is raised as an error of Heddled's."""

import asyncio
import logging
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mcp_types as types
from mcp import Client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from heddled.definitions.served import Listed
from heddled.net.certificates import trusted
from heddled.net.errors import NoAnswer, NotSent
from heddled.record.calls import Arguments, Json
from heddled.record.errors import HeddledError
from heddled.record.labels import full_stop
from heddled.tools.attempt import Failed
from heddled.tools.mcp import reading
from heddled.tools.mcp.targets import Address, Program, Target
from heddled.tools.mcp.wires import Ending, Explained, over_http, over_pipes

_MOST_PAGES = 100
_TURNED_DOWN = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)


def prepare() -> ssl.SSLContext:
    """The libraries log whole addresses and messages, which may hold secrets or hidden values."""
    for name in ("mcp.client", "client", "httpx2"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    return trusted()


class Link:
    """The SDK must be entered and left by one task, so each link has its own."""

    def __init__(self, target: Target, folder: Path, tls: ssl.SSLContext) -> None:
        self._target = target
        self._ending = Ending()
        self._client: Client | None = None
        self._fault: HeddledError = NotSent("The connection was closed.")
        self._settled = asyncio.Event()
        self._closing = asyncio.Event()
        self.task = asyncio.create_task(self._keep(folder, tls))

    @property
    def is_open(self) -> bool:
        return self._client is not None

    async def opened(self) -> Client:
        await self._settled.wait()
        if self._client is None:
            raise self._fault
        return self._client

    def close(self) -> None:
        if not self._settled.is_set() and not self._closing.is_set():
            self.task.cancel()
        self._closing.set()

    async def check(self) -> None:
        """Raises unless the server still answers. The newest revision has no ping."""
        client = await self.opened()
        with self._explaining():
            await client.list_tools()

    async def tools(self) -> tuple[Listed, ...]:
        client, cursor, found = await self.opened(), None, list[Json]()
        for _ in range(_MOST_PAGES):
            with self._explaining():
                page = await client.list_tools(cursor=cursor)
            found += (tool.model_dump(mode="json", by_alias=True) for tool in page.tools)
            reading.check_count(found)
            if not (cursor := page.next_cursor):
                return await asyncio.to_thread(reading.listed, found)
        raise NotSent(f"Its list of tools goes on for more than {_MOST_PAGES} pages.")

    async def call(self, tool: str, arguments: Arguments) -> Json:
        client = await self.opened()
        with self._explaining():
            result = await client.call_tool(tool, dict(arguments))
        return reading.result(result.model_dump(mode="json", by_alias=True, exclude_none=True))

    async def _keep(self, folder: Path, tls: ssl.SSLContext) -> None:
        target = self._target
        wire = (
            over_http(target, tls)
            if isinstance(target, Address)
            else over_pipes(target, folder, self._ending)
        )
        try:
            # A result that misses its schema is still news of something that was done.
            async with Client(wire, cache=None, validate_tool_results=False) as self._client:
                self._settled.set()
                await self._closing.wait()
        except Exception as error:  # noqa: BLE001 - passed on to whoever uses the link
            self._fault = self._why_not_open(_innermost(error))
        finally:
            self._client = None
            self._settled.set()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise self._in_words(_innermost(error)) from error

    def _why_not_open(self, error: BaseException) -> HeddledError:
        if isinstance(error, OSError) and isinstance(self._target, Program):
            name = self._target.command[0]
            if isinstance(error, FileNotFoundError):
                return NotSent(f"There is no program called '{name}' on Heddled's machine.")
            return NotSent(f"The program '{name}' could not be started: {error.strerror}.")
        if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError):
            return NotSent(f"What answers there is not a working MCP server ({error}).")
        said = self._in_words(error)
        return said if isinstance(said, NotSent) else NotSent(str(said))

    def _in_words(self, error: BaseException) -> HeddledError:
        """Only what shows that the server did nothing is anything but `NoAnswer`."""
        if isinstance(cause := error.__cause__ or error, Explained):
            return cause.error
        if isinstance(error, SessionNotFoundError):
            return NotSent("The server has restarted.")
        if not isinstance(error, MCPError):
            return NoAnswer(f"The server's answer could not be read ({type(error).__name__}).")
        if error.code in _TURNED_DOWN:
            return Failed(full_stop(f"The server turned it down: {error}"), surely_not_done=True)
        if not isinstance(error, ConnectionClosedError):
            return NoAnswer(full_stop(f"The server had a fault: {error}"))
        if isinstance(self._target, Address):
            return NoAnswer("The connection ended before a whole answer.")
        return NoAnswer(self._ending.in_words())


def _innermost(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
