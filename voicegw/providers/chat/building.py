"""Builds the reply's model and the summary's from the config. Both raise ConfigError, and touch no network."""

from weakref import WeakValueDictionary

from voicegw.config import Config
from voicegw.health import Health
from voicegw.providers.chat.member import Member
from voicegw.providers.chat.pacing import Pacer
from voicegw.providers.chat.reply_chain import ReplyChain
from voicegw.providers.chat.server_model import ServerModel
from voicegw.providers.chat.settings import ModelSettings, reply_settings, summary_settings
from voicegw.providers.chat.summary_chain import SummaryChain

# A model that both answers and summarises has one rate limit.
_pacers: WeakValueDictionary[object, Pacer] = WeakValueDictionary()


def reply_model(config: Config, health: Health) -> ReplyChain:
    chain, on_request = reply_settings(config)
    members = _members([*chain, *on_request], health, is_background=False)
    return ReplyChain(members[: len(chain)], members[len(chain) :], config.llm.timeout, health)


def summary_model(config: Config, health: Health) -> SummaryChain:
    return SummaryChain(_members(summary_settings(config), health, is_background=True))


def is_demo(config: Config) -> bool:
    """Whether replies come from the small local model."""
    chain, _ = reply_settings(config)
    return chain[0].endpoint is None


def _members(chain: list[ModelSettings], health: Health, *, is_background: bool) -> list[Member]:
    def build(settings: ModelSettings) -> Member:
        if (endpoint := settings.endpoint) is None:
            from voicegw.providers.chat.demo_model import DemoModel

            return DemoModel(settings, is_background=is_background)
        key = (health, endpoint.base_url, endpoint.api_key, settings.model)
        pacer = _pacers.setdefault(key, Pacer(settings.name, health, is_groq=endpoint.is_groq))
        return ServerModel(settings, endpoint, pacer, chain[0].context_length)

    return [build(settings) for settings in chain]
