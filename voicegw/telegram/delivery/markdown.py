"""Renders a model's Markdown as styled text. Whatever is not plainly markup stays as it was written."""

import re

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from voicegw.telegram.delivery.styled import Span, Styled

# The rules left out would swallow what replies really hold: <tags>, &amp;, backslashes, "[1]: note" and indents.
_PARSER = (
    MarkdownIt("commonmark", {"html": False, "maxNesting": 60})
    .enable(["strikethrough", "table"])
    .disable(["entity", "escape", "reference", "code", "lheading"])
)
_STYLES = {"strong": "bold", "em": "italic", "s": "strikethrough", "heading": "bold", "blockquote": "blockquote"}
_TOO_DEEP = re.compile(r"^(?:[ \t]*(?:>|[-*+] |\d+[.)] )){20}|^[ \t]{56}", re.MULTILINE)


def render(markdown: str) -> Styled:
    if _TOO_DEEP.search(markdown):  # the parser drops what lies past its nesting limit
        return Styled(markdown)
    page = _Page()
    try:
        page.blocks(SyntaxTreeNode(_PARSER.parse(markdown)).children, "\n\n")
    except RecursionError:
        return Styled(markdown)
    text = "".join(page.parts)
    return Styled(text, tuple(page.spans)) if text.strip() else Styled(markdown)


class _Page:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self.spans: list[Span] = []
        self._length = 0
        self._indent = ""

    def blocks(self, nodes: list[SyntaxTreeNode], gap: str) -> None:
        for number, node in enumerate(nodes):
            self._write(gap + self._indent if number else "")
            self._node(node)

    def _write(self, text: str) -> None:
        self.parts.append(text)
        self._length += len(text)

    def _mark(self, kind: str, start: int, detail: str | None = None) -> None:
        if self._length > start:
            self.spans.append(Span(kind, start, self._length, detail))

    def _children(self, node: SyntaxTreeNode) -> None:
        for child in node.children:
            self._node(child)

    def _node(self, node: SyntaxTreeNode) -> None:
        start = self._length
        match node.type:
            case "text":
                self._write(node.content)
            case "softbreak" | "hardbreak":
                self._write("\n" + self._indent)
            case "code_inline":
                self._write(node.content)
                self._mark("code", start)
            case "fence":
                self._write(node.content.rstrip("\n"))
                self._mark("pre", start, node.info.strip().partition(" ")[0] or None)
            case "hr":
                self._write("———")
            case "bullet_list" | "ordered_list":
                self.blocks(node.children, "\n")
            case "list_item":
                self._list_item(node)
            case "table":
                self._write(_table(node))
                self._mark("pre", start)
            case "link" | "image":
                self._link(node)
            case "strong" | "em" if self._is_literal(node):
                self._write(node.markup)
                self._children(node)
                self._write(node.markup)
            case "blockquote":
                self.blocks(node.children, "\n\n")
                self.spans = [span for span in self.spans if span.kind != "blockquote" or span.start < start]
                self._mark("blockquote", start)  # Telegram's quotes do not nest
            case _:
                self._children(node)
                if style := _STYLES.get(node.type):
                    self._mark(style, start)

    def _is_literal(self, node: SyntaxTreeNode) -> bool:
        """The stars of 2*3*4 and the underscores of __init__ are text."""
        before = next((part[-1] for part in reversed(self.parts) if part), " ")
        return node.markup == "__" or (before.isascii() and (before.isalnum() or before == ")"))

    def _list_item(self, node: SyntaxTreeNode) -> None:
        self._write(f"{node.info}{node.markup} " if node.info else "• ")
        outer, self._indent = self._indent, self._indent + "   "
        self.blocks(node.children, "\n")
        self._indent = outer

    def _link(self, node: SyntaxTreeNode) -> None:
        start, address = self._length, str(node.attrs.get("href") or node.attrs.get("src") or "")
        self._children(node)
        if self._length > start and address.lower().startswith(("http://", "https://")):
            self._mark("text_link", start, address)
        elif address and node.markup != "autolink":
            self._write(f" ({address})")


def _table(table: SyntaxTreeNode) -> str:
    rows = [[_plain(cell) for cell in row.children] for part in table.children for row in part.children]
    widths = [min(max(map(len, column)), 30) for column in zip(*rows, strict=True)]
    return "\n".join(" | ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _plain(cell: SyntaxTreeNode) -> str:
    page = _Page()
    page.blocks(cell.children, " ")
    for link in (span for span in page.spans if span.kind == "text_link"):
        page.parts.append(f" ({link.detail})")
    return "".join(page.parts)
