"""The Telegram edge: updates into the inbox, and stored turns out as messages."""

from voicegw.telegram.quick_import import import_aiogram

import_aiogram()
