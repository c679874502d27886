"""Has one provider speak known sentences, and judges the audio more strictly than a reply would."""

from collections.abc import Sequence

from voicegw.audio.clips import is_silent
from voicegw.errors import ProviderError
from voicegw.exchange import ChatSettings, Piece
from voicegw.providers.shell.command import ShellError
from voicegw.speak.provider import Provider

_SHORTEST_S, _LONGEST_S = 0.3, 30  # for one short sentence


async def try_out(provider: Provider, samples: Sequence[Piece]) -> str:
    """Skips languages that the provider has no voice for. Raises ProviderError, with the script's own words."""
    lengths = []
    for sample in samples:
        await provider.engine.fetch(sample.language, wants_male=False)
        if not provider.can_speak(sample.language, ChatSettings()):
            continue
        where = f"on the {sample.route} sentence"
        try:
            clip = await provider.try_once(sample)
        except ShellError as error:
            raise ProviderError(": ".join(filter(None, [f"{where}, {error}", error.said]))) from None
        if is_silent(clip):
            raise ProviderError(f"{where}, the audio is silent")
        if not _SHORTEST_S <= clip.duration_seconds <= _LONGEST_S:
            raise ProviderError(f"{where}, the audio lasts {clip.duration_seconds:.1f} s")
        lengths.append(f"{sample.route} {clip.duration_seconds:.1f} s")
    return f"spoke {', '.join(lengths)}"
