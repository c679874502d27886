"""What a chat said and what a prompt shows of it: history, facts, recall and background compression."""

from voicegw.memory.compression.plan import Compression
from voicegw.memory.entries import Entry, Fact, StoredTurn
from voicegw.memory.prompt import Prompt
from voicegw.memory.service import Memory, MemoryStatus
from voicegw.memory.tokens import clip, estimate
from voicegw.memory.transfer.importing import import_entries

__all__ = [
    "Compression",
    "Entry",
    "Fact",
    "Memory",
    "MemoryStatus",
    "Prompt",
    "StoredTurn",
    "clip",
    "estimate",
    "import_entries",
]
