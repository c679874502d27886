"""The `llm` and `auxiliary` blocks: which models answer and summarise."""

from pydantic import Field

from voicegw.config.section import Section


class LlmConfig(Section):
    provider: str | None = None
    model: str | None = None
    context_length: int | None = None


class CompressionConfig(Section):
    provider: str | None = None
    model: str | None = None
    timeout: float = 60
    context_length: int | None = None


class AuxiliaryConfig(Section):
    compression: CompressionConfig = Field(default_factory=CompressionConfig)
