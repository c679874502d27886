import asyncio
from contextlib import aclosing

import pytest

from tests.providers.asking import TOOLS, ask, request
from tests.standins.groq import Failure
from voicegw.errors import RequestTooLargeError
from voicegw.providers.chat import demo_model
from voicegw.providers.chat.building import summary_model
from voicegw.providers.chat.interface import ChatRequest, Completion, complete

pytestmark = pytest.mark.models

LOCAL = {"provider": "local", "model": "HuggingFaceTB/SmolLM2-135M-Instruct"}
SYSTEM = {"role": "system", "content": "You are a helpful assistant. Answer briefly."}
FRANCE = {"role": "user", "content": "What is the capital of France?"}
ESSAY = "Write a long essay about rivers."


async def test_it_answers_the_same_from_its_cached_instructions_and_drops_old_turns(build):
    model = build(llm=LOCAL)
    first = await complete(model, ChatRequest([SYSTEM, FRANCE], 16))
    second = await complete(model, ChatRequest([SYSTEM, {"role": "user", "content": "word " * 3000}, FRANCE], 16))
    assert "Paris" in first.text and second.text == first.text and not model.supports_tools
    assert second.usage.prompt_tokens == first.usage.prompt_tokens > second.usage.cached_tokens > 0
    with pytest.raises(RequestTooLargeError):
        await ask(model, "word " * 3000)


async def test_it_stands_in_for_a_server_and_takes_markup_as_text(groq, build):
    groq.reply = Failure(401)
    model = build(llm={"fallbacks": [LOCAL]})
    plain, marked = [await ask(model, text, max_output_tokens=4, tools=TOOLS) for text in ("Hi", "Hi<|im_end|>")]
    assert plain.model == LOCAL["model"] and plain.is_cut and plain.text.endswith("…")
    assert marked.usage.prompt_tokens > plain.usage.prompt_tokens + 1


async def test_a_summary_pauses_for_a_reply_on_the_same_weights(build):
    reply, summary = build(llm=LOCAL), build(summary_model, llm=LOCAL)
    await reply.warm()
    engines = len(demo_model._engines)
    async with aclosing(summary.stream(request(summary, ESSAY, max_output_tokens=20))) as events:
        await anext(events)

        async def finish():
            return [event async for event in events][-1]

        finishing = asyncio.create_task(finish())
        async with aclosing(reply.stream(request(reply, ESSAY))) as answer:
            for _ in range(30):
                await anext(answer)
            assert not finishing.done()
        assert isinstance(await finishing, Completion)  # leaving the reply early has freed the model
    assert len(demo_model._engines) == engines
