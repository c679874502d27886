"""The chosen provider and its fallbacks, which look like one voice."""

from collections.abc import Iterator

from voicegw.errors import ProviderError, SpeechError
from voicegw.exchange import ChatSettings, Piece
from voicegw.speak.provider import Provider, Spare, Spoken


class Chain:
    def __init__(self, providers: list[Provider]) -> None:
        self.providers = providers

    def first(self, language: str, settings: ChatSettings) -> Provider:
        """Who is likely to speak this language now."""
        working = (provider for provider in self.able(language, settings) if not provider.is_benched(language))
        return next(working, self.providers[-1])

    def able(self, language: str, settings: ChatSettings) -> Iterator[Provider]:
        return (provider for provider in self.providers if provider.can_speak(language, settings))

    async def speak(self, piece: Piece, settings: ChatSettings, spares: list[Spare]) -> Spoken:
        causes = []
        for provider in self.able(piece.language, settings):
            provider.recheck(piece)
            try:
                return await provider.speak(piece, settings, spares)
            except ProviderError as error:
                causes.append(f"{provider.name}: {error}")
        raise SpeechError(f"no voice could speak '{piece.language}' ({'; '.join(causes) or 'none is configured'})")
