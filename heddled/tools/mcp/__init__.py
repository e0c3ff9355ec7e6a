"""MCP servers as a source of tools. The SDK is slow to import, so `link` is loaded on first use."""
