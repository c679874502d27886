"""The Bot API calls of `doctor` and `init`. None polls or changes the webhook, so a running bot is undisturbed."""

from aiogram.methods import SendMessage, TelegramMethod

from voicegw.config import Config
from voicegw.config.telegram import TelegramConfig, webhook_secret
from voicegw.errors import VoicegwError
from voicegw.exchange import Json
from voicegw.telegram.api import Api, RefusedError

_LONGEST_MESSAGE = 4096


class _GetWebhookInfo(TelegramMethod[Json]):
    __returning__ = Json
    __api_method__ = "getWebhookInfo"


class _GetChat(TelegramMethod[Json]):
    __returning__ = Json
    __api_method__ = "getChat"

    chat_id: int


def configured_owner(telegram: TelegramConfig) -> int | None:
    return telegram.owner or next(iter(telegram.allowed_users), None)


async def examine_bot(api: Api, config: Config) -> tuple[str, list[VoicegwError]]:
    """The bot's @name, and what would work less well than its owner expects. Raises what would stop `serve`."""
    telegram = config.telegram
    if telegram.webhook:
        webhook_secret(config.secrets)
    me = await api.identify()
    concerns = [_webhook_concern(await api.call(_GetWebhookInfo()), telegram)]
    if telegram.allowed_groups and not me.can_read_all_group_messages:
        fix = "Make the bot an admin there, or turn the mode off with @BotFather's /setprivacy and add the bot again."
        concerns.append(VoicegwError("privacy mode is on, so the bot does not get voice notes in groups", fix=fix))
    if owner := configured_owner(telegram):
        concerns.append(await _owner_concern(api, owner))
    return f"@{me.username}", [concern for concern in concerns if concern]


async def send_report(api: Api, chat_id: int, text: str) -> None:
    await api.call(SendMessage(chat_id=chat_id, text=text[:_LONGEST_MESSAGE]))


def _webhook_concern(webhook: Json, telegram: TelegramConfig) -> VoicegwError | None:
    if webhook.get("url") and not telegram.webhook:
        cause = "the bot has a webhook, which `serve` will remove in order to poll"
        return VoicegwError(cause, fix="If another program uses this token, stop it or make a new bot.")
    # Telegram keeps its last error long after deliveries work again, so it counts only while updates wait.
    if webhook.get("pending_update_count") and (error := webhook.get("last_error_message")):
        return VoicegwError(f"Telegram cannot deliver to the webhook: {error}", fix="Check telegram.webhook.url.")
    return None


async def _owner_concern(api: Api, owner: int) -> VoicegwError | None:
    try:
        chat = await api.call(_GetChat(chat_id=owner))
    except RefusedError:
        cause = f"the bot cannot write to its owner, {owner}, so alerts would be lost"
        return VoicegwError(cause, fix="Open the bot in Telegram and press Start, or correct the id.")
    if chat.get("has_restricted_voice_and_video_messages"):
        fix = "Add the bot as an exception in Telegram, under Settings > Privacy > Voice Messages."
        return VoicegwError("the owner's privacy settings refuse voice messages", fix=fix)
    return None
