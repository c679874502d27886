"""The `memory` block. The prompt's size follows `llm.context_length`."""

from pydantic import Field

from voicegw.config.section import Section


class MemoryConfig(Section):
    backlog_tokens_per_day: int = Field(default=50_000, ge=0)  # for all chats together
    embedding_model: str | None = None  # a Hugging Face repository or a folder, with an ONNX model
