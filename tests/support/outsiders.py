"""The official clients of MCP and of OpenAI, signed in as one of a test's API clients."""

import asyncio

import httpx2
import mcp
import openai
from mcp.client.streamable_http import streamable_http_client

from tests.support.heddled import NO_AUTHORITIES, PATIENCE_S


class McpCaller:
    """`mode` is "auto" for the current revision, and "legacy" for those with a handshake."""

    def __init__(self, client, agent="helper", mode="auto"):
        self._url = str(client.base_url.join(f"/mcp/{agent}"))
        self._headers = {"Authorization": client.headers["authorization"]}
        self._agent, self._mode = agent, mode

    def do(self, action):
        async def connected():
            async with (
                httpx2.AsyncClient(
                    headers=self._headers,
                    timeout=PATIENCE_S,
                    trust_env=False,
                    verify=NO_AUTHORITIES,
                ) as http,
                mcp.Client(
                    streamable_http_client(self._url, http_client=http), mode=self._mode
                ) as peer,
            ):
                self.revision = peer.protocol_version
                return await action(peer)

        return asyncio.run(connected())

    def call(self, tool, **arguments):
        return self.do(lambda peer: peer.call_tool(tool, arguments))

    def ask(self, message, **more):
        return self.call(f"ask_{self._agent}", message=message, **more)


def openai_client(client, **options):
    return openai.OpenAI(
        base_url=str(client.base_url.join("/v1")),
        api_key=client.headers["authorization"].removeprefix("Bearer "),
        http_client=client,
        **{"timeout": PATIENCE_S, **options},
    )
