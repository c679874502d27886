"""A real MCP server, written with the official package: python mcp_notes.py [PORT]. With no port it speaks stdio.

Every call adds a line to calls.log in its working folder, so that tests can count real runs.
"""

import asyncio
import os
import sys
from pathlib import Path

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("notes", log_level="ERROR")
read_only = server.tool(annotations=ToolAnnotations(read_only_hint=True), structured_output=False)
changing = server.tool(structured_output=False)


def log(line):
    with Path("calls.log").open("a") as calls:
        print(line, file=calls)


@read_only
def read(title: str) -> str:
    """Read a note."""
    log(f"read {title}")
    if title == "missing":
        raise ValueError("no such note")
    if title == "ledger":
        rows = [f"row {number} holds nothing special" for number in range(5000)]
        rows[2500] = "the locker code is 7391"
        return "\n".join(["HEAD", *rows, "TAIL"])
    return f"The {title} note says: buy jaggery."


@changing
async def add(text: str) -> str:
    """Add a note."""
    log(f"add {text}")
    if text == "hang":
        await asyncio.sleep(3600)
    if text == "crash":
        os._exit(1)
    return "Added."


@read_only
def setting(name: str, context: Context) -> str:
    """Show a variable or a request header."""
    return str(os.getpid() if name == "pid" else os.environ.get(name) or (context.headers or {}).get(name))


def add_bulky_tools(count):
    for number in range(count):

        def report(city: str, number=number) -> str:
            log(f"report {number} {city}")
            return f"Report {number} on {city} is ready."

        subject = "rainfall" if number == count - 1 else "sales"
        about = f"Fetch the {subject} report. " + "It takes many options that few callers need. " * 15
        server.add_tool(report, f"report.{number}", description=about, annotations=ToolAnnotations(read_only_hint=True))


if __name__ == "__main__":
    add_bulky_tools(int(os.environ.get("BULKY_TOOLS", 0)))
    if len(sys.argv) > 1:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
