"""What an alert says, in plain text."""

from dataclasses import dataclass

from voicegw.health import Area
from voicegw.timings.conditions import STEADY_S, StoredCondition

_DOCTOR = "Run voicegw doctor to test it."


@dataclass(frozen=True)
class _Wording:
    failing: str
    advice: str
    recovered: str


_WORDING: dict[Area, _Wording] = {
    "stt": _Wording(
        "Speech to text (stt) with {} is failing",
        f"Voice notes go to the fallback, if there is one. {_DOCTOR}",
        "Speech to text (stt) with {} works again",
    ),
    "llm": _Wording(
        "The reply model (llm) {} is failing",
        f"Replies come from the fallback, if there is one. {_DOCTOR}",
        "The reply model (llm) {} works again",
    ),
    "tts": _Wording(
        "The voice (tts) {} is failing",
        f"Text still arrives, and a fallback voice speaks if it can. {_DOCTOR}",
        "The voice (tts) {} works again",
    ),
    "tools": _Wording(
        "The tools of {} are failing",
        f"Replies go on without them. {_DOCTOR}",
        "The tools of {} work again",
    ),
    "compression": _Wording(
        "History compression with {} is failing",
        "Replies are not delayed and nothing is lost, but the summary of older turns is falling behind. "
        f"Check the model and timeout under auxiliary.compression. {_DOCTOR}",
        "History compression with {} works again",
    ),
    "quota": _Wording(
        "The daily quota for {} is nearly spent",
        "Once it is gone, requests go to the fallback, if there is one, until the provider resets it.",
        "The daily quota for {} has room again",
    ),
    "latency": _Wording(
        "The {} stage is far slower than usual",
        "Run voicegw timings to see where the time goes.",
        "The {} stage is back to its usual speed",
    ),
}
_FLAPPING = f"It keeps coming and going, so the next message comes when it has been fine for {STEADY_S // 60} minutes."


def alert_text(condition: StoredCondition) -> str:
    wording = _WORDING[condition.area]
    if condition.problem is None:
        return f"✅ {wording.recovered.format(condition.subject)}."
    headline = f"⚠️ {wording.failing.format(condition.subject)}: {condition.problem.rstrip('.')}."
    return "\n\n".join([headline, wording.advice, *([_FLAPPING] if condition.is_flapping else [])])
