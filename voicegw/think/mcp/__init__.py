"""Tools from MCP servers. The `mcp` package is imported only when a configured server is first reached."""

from voicegw.think.mcp.tools import McpTools

__all__ = ["McpTools"]
