"""The page in real Chromium."""

import re
import time

from playwright.async_api import expect
from sqlalchemy import insert

from tests.standins.groq import Failure, Heard
from tests.timings.samples import reply, store
from voicegw.health import Condition
from voicegw.storage.tables.memory import compressions
from voicegw.timings import conditions

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def store_history(database):
    usual = [reply(stt=400, llm=600, age_s=age, prompt_tokens=100, cached_tokens=75) for age in range(10, 21)]
    slow = reply(stt=1000, llm=3000, age_s=7200, model=MARKUP)
    store(database, [*usual, slow, reply(stt=50, age_s=7200, outcome="no_speech_error"), reply(llm=9, age_s=200_000)])
    run = {"chat": "42", "time": time.time(), "duration_s": 2, "tokens_before": 2400, "tokens_after": 300}
    run |= {"tokens_used": 3000, "is_backlog": False, "model": "small"}
    with database.writing() as connection:
        connection.execute(insert(compressions), [run | {"outcome": "ok"}, run | {"outcome": "timeout"}])
        conditions.note(connection, Condition("tts", "edge", MARKUP), time.time())
        conditions.note(connection, Condition("llm", "big", None), time.time())


async def test_it_is_locked_without_its_link_and_then_keeps_the_token_out_of_the_address(page, link):
    await page.goto(link.partition("#")[0])
    await expect(page.get_by_role("heading", name="This page needs its link")).to_be_visible()
    await page.goto(link)
    await expect(page.get_by_role("heading", name="No replies in the last day")).to_be_visible()
    assert "token" not in page.url
    await page.reload()
    await expect(page.locator(".empty:visible")).to_have_count(5)


async def test_it_shows_history_and_health_as_text(page, link, database):
    store_history(database)
    await page.goto(link)
    await expect(page.locator("#hero h1")).to_have_text("A typical reply took 1 s in the last day")
    await expect(page.locator("#health-pill")).to_have_text("1 problem")
    await expect(page.locator("#conditions li").first).to_contain_text(MARKUP)
    await expect(page.locator("#cache")).to_contain_text("75% of prompt tokens")
    await expect(page.locator("#compressions")).to_contain_text("2,400 → 300 tokens in 2 s")
    await expect(page.locator("#compressions")).to_contain_text("Timeout after 2 s")

    await page.get_by_role("button", name="Next").click()
    await expect(page.locator("#page-range")).to_have_text("11–13")
    await page.get_by_role("radio", name="Failed").check()
    await expect(page.locator(".reply summary")).to_have_text([re.compile("No speech error")])
    await page.get_by_role("radio", name="Slowest").check()
    slowest = page.locator(".reply").first
    await expect(slowest).to_contain_text(MARKUP)
    hearing, model = [await slowest.locator(f".bar.{stage}").bounding_box() for stage in ("stt", "llm")]
    assert round(model["width"] / hearing["width"]) == 3
    assert abs(model["x"] - hearing["x"] - hearing["width"]) < 1

    await page.get_by_role("radio", name="Week").check()
    await expect(page.locator(".figures dd").first).to_have_text("14")


async def test_the_keyboard_reads_charts_and_keeps_its_place_through_a_refresh(page, link, database):
    store_history(database)
    await page.goto(link)
    await page.locator("#latency .plot").focus()
    await page.keyboard.press("Home")
    await expect(page.locator("#latency .readout")).to_contain_text("2 replies, median 50 ms, 95% within 4 s")

    await page.locator(".reply summary").nth(1).focus()
    await page.keyboard.press("Enter")
    store(database, [reply(llm=77)])
    await page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    await expect(page.locator(".reply .total").first).to_have_text("77 ms")
    await expect(page.locator(".reply summary").nth(2)).to_be_focused()
    await expect(page.locator(".reply .waterfall").nth(2)).to_be_visible()


async def test_it_fits_a_phone_and_has_both_themes(page, link, database):
    store_history(database)
    await page.set_viewport_size({"width": 320, "height": 640})
    await page.emulate_media(color_scheme="dark")
    await page.goto(link)
    await expect(page.locator(".reply")).to_have_count(10)
    assert await page.evaluate("document.documentElement.scrollWidth") <= 320
    await expect(page.locator("body")).to_have_css("background-color", "rgb(17, 22, 20)")
    await page.get_by_role("button", name="Switch between light and dark").click()
    await page.reload()
    await expect(page.locator("body")).to_have_css("background-color", "rgb(246, 243, 236)")


async def test_typing_gives_routes_a_voice_and_malayalam_in_the_shipped_font(page, link, groq):
    groq.reply = f"I had puttu in Kozhikode today. നാളെ മഴ പെയ്യും. {MARKUP}"
    await page.goto(link)
    await page.get_by_label("Message").fill(MARKUP)
    await page.keyboard.press("Enter")
    await expect(page.locator(".answer > p")).to_have_text(groq.reply)
    await expect(page.locator(".asked")).to_have_text(MARKUP)
    await expect(page.locator(".pieces small")).to_contain_text(["English · English", "Malayalam · Malayalam"])
    await expect(page.locator(".reply .what")).to_have_text("Try it")
    await page.wait_for_function("() => document.querySelector('audio').currentTime > 0")

    await page.evaluate("document.fonts.ready")
    devtools = await page.context.new_cdp_session(page)
    await devtools.send("DOM.enable")
    await devtools.send("CSS.enable")
    root = (await devtools.send("DOM.getDocument"))["root"]["nodeId"]
    sentence = await devtools.send("DOM.querySelector", {"nodeId": root, "selector": ".pieces [lang=ml]"})
    fonts = (await devtools.send("CSS.getPlatformFontsForNode", sentence))["fonts"]
    assert [font["isCustomFont"] for font in fonts if "Malayalam" in font["familyName"]] == [True]

    groq.reply = Failure(401, "Invalid API Key", "invalid_api_key")
    await page.get_by_label("Message").fill("Not to be typed twice")
    await page.keyboard.press("Enter")
    await expect(page.locator(".answer.bad")).to_contain_text("key")
    await expect(page.get_by_label("Message")).to_have_value("Not to be typed twice")


async def test_a_recording_is_heard_unless_it_is_discarded(page, link, groq):
    groq.heard = Heard("What is the capital of Kerala?")
    await page.context.grant_permissions(["microphone"])
    await page.goto(link)
    record = page.get_by_role("button", name="Record a voice note")
    await record.click()
    await expect(page.locator("#recording")).to_be_visible()
    await page.keyboard.press("Escape")
    await record.click()
    await expect(page.locator("#recorded-time")).to_have_text(re.compile("Recording 0:(?!0[01])"))
    await page.get_by_role("button", name="Stop and send").click()
    await expect(page.locator(".asked")).to_have_text("Heard in EnglishWhat is the capital of Kerala?")
    await expect(page.locator(".answer > p")).to_have_text("Hello from the stand-in.")
    assert len(groq.transcriptions) == 1
