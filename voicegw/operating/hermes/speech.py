"""Hermes's speech to text and its voices."""

from pathlib import Path

from voicegw.config.section import Section
from voicegw.config.stt import SttCommandConfig
from voicegw.config.tts import SHIPPED, TtsProviderConfig
from voicegw.operating.hermes.home import Home, as_block, as_list, plain_name
from voicegw.speak.script_files import is_script, programs_in

_GROQ_WHISPERS = ("whisper-large-v3", "whisper-large-v3-turbo")


def carry_hearing(home: Home) -> None:
    chosen, commands = _carry_commands(home, "stt", SttCommandConfig)
    if chosen in ("groq", "local", *commands):
        home.adopt("stt.provider", chosen, "stt.provider")
    elif chosen:
        home.left_out.append(f"stt.provider ('{chosen}' is not built in here)")
    if chosen == "local":
        home.adopt("stt.model", home.take("stt.local.model"), "stt.local.model")
    elif chosen == "groq" and (model := home.take_variable("STT_GROQ_MODEL")):
        if model in _GROQ_WHISPERS:
            home.adopt("stt.model", model, "STT_GROQ_MODEL")
        else:
            home.changed.append(f"STT_GROQ_MODEL: {model} gives way to {_GROQ_WHISPERS[1]}")


def carry_voices(home: Home) -> None:
    chosen, commands = _carry_commands(home, "tts", TtsProviderConfig)
    if chosen in (*SHIPPED, *commands):
        home.adopt("tts.provider", chosen, "tts.provider")
    elif chosen:
        home.left_out.append(f"tts.provider ('{chosen}' is not built in here, but a script can call it)")
    if chosen in SHIPPED and chosen not in commands:
        home.adopt(f"tts.providers.{chosen}.voice", home.take(f"tts.{chosen}.voice"), f"tts.{chosen}.voice")


def _carry_commands(home: Home, area: str, section: type[Section]) -> tuple[str, list[str]]:
    """Returns the name of the provider that Hermes used, and those of the commands carried over."""
    chosen = str(home.take(f"{area}.provider") or "")
    blocks = dict(as_block(home.take(f"{area}.providers")))
    if chosen not in blocks and home.take(f"{area}.{chosen}.command"):  # Hermes takes the block there too
        blocks[chosen] = home.take(f"{area}.{chosen}")
    carried = []
    for typed, block in blocks.items():
        name, source = plain_name(typed).lower(), f"{area}.providers.{typed}"
        command = home.fit(block, section, source)
        if needed := _variables_used(home, str(command.get("command", "")), source):
            command["env_passthrough"] = list(dict.fromkeys([*as_list(command.get("env_passthrough")), *needed]))
            home.changed.append(f"{source}: a script sees only the secrets in env_passthrough: {', '.join(needed)}")
        if home.adopt(f"{area}.providers.{name}", command, source):
            carried.append(name)
    return plain_name(chosen).lower(), carried


def _variables_used(home: Home, command: str, source: str) -> list[str]:
    scripts = [path for path in programs_in(command, home.folder).values() if is_script(path)]
    for script in scripts:
        if any(script.is_relative_to(hidden) for hidden in (Path.home(), home.folder, "/home")):
            home.changed.append(f"{source}: still runs {script}; a systemd service cannot see home folders")
    return home.variables_in(" ".join([command, *(script.read_text(errors="replace") for script in scripts)]))
