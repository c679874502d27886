"""The baseline: a gateway that does one thing after another, with no storage, history, routing or speech detection."""

import asyncio
import tempfile
from pathlib import Path
from typing import Any

import aiohttp

from voicegw.audio.clips import read_clip
from voicegw.audio.opus import OpusEncoder


class Sequential:
    def __init__(self, http: aiohttp.ClientSession, telegram_url: str, token: str, groq: Any, script: Path) -> None:
        self._http, self._script, self._groq = http, script, groq
        self._methods, self._files = f"{telegram_url}/bot{token}", f"{telegram_url}/file/bot{token}"

    async def run(self) -> None:
        offset = 0
        while True:
            for update in await self._telegram("getUpdates", offset=str(offset), timeout="25"):
                offset = update["update_id"] + 1
                await self._answer(update["message"])

    async def _answer(self, message: dict[str, Any]) -> None:
        file = await self._telegram("getFile", file_id=message["voice"]["file_id"])
        async with self._http.get(f"{self._files}/{file['file_path']}") as response:
            form = aiohttp.FormData({"model": "whisper-large-v3-turbo"})
            form.add_field("file", await response.read(), filename="note.ogg")
        heard = await self._ask_groq("audio/transcriptions", data=form)
        request = {"model": "openai/gpt-oss-120b", "messages": [{"role": "user", "content": heard["text"]}]}
        text = (await self._ask_groq("chat/completions", json=request))["choices"][0]["message"]["content"]
        chat_id = str(message["chat"]["id"])
        await self._telegram("sendMessage", chat_id=chat_id, text=text)
        await self._telegram("sendVoice", chat_id=chat_id, voice=await self._speak(text))

    async def _speak(self, text: str) -> bytes:
        with tempfile.NamedTemporaryFile("w") as source:
            source.write(text)
            source.flush()
            script = await asyncio.create_subprocess_exec(self._script, source.name, stdout=asyncio.subprocess.PIPE)
            audio, _ = await script.communicate()
        encoder = OpusEncoder()
        encoder.add(read_clip(audio))
        return encoder.finish()

    async def _telegram(self, method: str, **fields: str | bytes) -> Any:
        form = aiohttp.FormData()
        for name, value in fields.items():
            form.add_field(name, value, filename="reply.ogg" if isinstance(value, bytes) else None)
        async with self._http.post(f"{self._methods}/{method}", data=form) as response:
            return (await response.json())["result"]

    async def _ask_groq(self, path: str, **body: Any) -> Any:
        headers = {"Authorization": f"Bearer {self._groq.key}"}
        async with self._http.post(f"{self._groq.url}/{path}", headers=headers, **body) as response:
            return await response.json()
