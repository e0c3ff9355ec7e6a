"""An agent served over MCP. Only `serving` imports the SDK, which is slow to load."""

from heddled.web.mcp.route import serve_mcp

ROUTES = [serve_mcp]
