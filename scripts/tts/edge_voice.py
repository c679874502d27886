"""Speaks with Microsoft Edge's read-aloud service. Usage: edge_voice.py VOICE SPEED < text > speech.mp3"""

import asyncio
import os
import sys
from typing import NoReturn

import aiohttp
import edge_tts

STALL_S = 6  # a healthy call is over in about two seconds


def try_later(cause: str) -> NoReturn:
    """This exit status asks the gateway to try again, one call at a time."""
    print(cause, file=sys.stderr)
    sys.exit(os.EX_TEMPFAIL)


async def speak(text: str, voice: str, speed: float) -> bytes:
    call = edge_tts.Communicate(text, voice, rate=f"{round(100 * (speed - 1)):+d}%")
    audio = bytearray()
    # The client's own receive timeout never fires once it is connected.
    async with asyncio.timeout(STALL_S) as stall:
        async for chunk in call.stream():
            stall.reschedule(asyncio.get_running_loop().time() + STALL_S)
            if chunk["type"] == "audio":
                audio += chunk["data"]
    # A connection that closes early raises nothing, but the client counts only the audio of turns that ended.
    if call.state.get("cumulative_audio_bytes", len(audio)) != len(audio):
        raise EOFError
    return bytes(audio)


def main() -> None:
    voice, speed = sys.argv[1:]
    text = sys.stdin.buffer.read().decode()
    if not text.strip():
        sys.exit("there is no text to speak")
    try:
        sys.stdout.buffer.write(asyncio.run(speak(text, voice, float(speed))))
    except TimeoutError:
        try_later(f"Edge sent nothing for {STALL_S} s")
    except EOFError:
        try_later("Edge closed the connection before the end of the speech")
    except edge_tts.exceptions.NoAudioReceived:
        try_later(f"Edge sent no audio: it is throttling, or {voice} is not a voice for this language")
    except aiohttp.ClientResponseError as error:
        if error.status == 429 or error.status >= 500:
            try_later(f"Edge answered HTTP {error.status}")
        sys.exit(f"Edge answered HTTP {error.status}. It turns old clients away: upgrade the edge-tts package.")
    except (aiohttp.ClientError, edge_tts.exceptions.EdgeTTSException, ValueError) as error:
        sys.exit(f"cannot speak with Edge: {type(error).__name__}: {error}")


if __name__ == "__main__":
    main()
