"""Which engines hear each language, and in what order, from the config."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from voicegw.config import Config
from voicegw.config.section import nearest
from voicegw.config.stt import SttChoice
from voicegw.errors import ConfigError
from voicegw.hear.engines.base import Engine

_DEFAULT_MODELS = {"local": "openai/whisper-small", "groq": "whisper-large-v3-turbo", "sarvam": "saaras:v3"}
# Turbo is worse at Indian languages. The two have separate quotas, so the larger also stands in for turbo.
_GROQ_LARGE = SttChoice(provider="groq", model="whisper-large-v3")

Chain = tuple[Engine, ...]


class Lineup:
    """Raises ConfigError. An engine that several chains name is made once."""

    def __init__(self, config: Config) -> None:
        self._config, stt = config, config.stt
        self._engines: dict[tuple[str, str], Engine] = {}
        # One for all local models, since each uses every core that it is given.
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="whisper")

        first = SttChoice(provider=stt.provider or config.default_provider, model=stt.model)
        stand_ins = [_GROQ_LARGE] if first.provider == "groq" and not first.model else []
        self.default = self._chain([first], "stt.provider", self._chain([*stand_ins, *stt.fallbacks], "stt.fallbacks"))
        self._by_language = {"ml": self._malayalam([first, *stt.fallbacks])} if "ml" in stt.languages else {}
        for language, choice in stt.by_language.items():
            choice = _for_malayalam(choice) if language == "ml" and not choice.model else choice
            self._by_language[language] = self._chain([choice], f"stt.by_language.{language}", self.of(language))

    def of(self, language: str | None) -> Chain:
        """With no language, the chain that detects it."""
        return self._by_language.get(language or "", self.default)

    async def aclose(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)
        for engine in self._engines.values():
            await engine.aclose()

    def _malayalam(self, choices: list[SttChoice]) -> Chain:
        has_sarvam = self._config.secrets.get(self._config.stt.sarvam.key_env)
        named = [choice for choice in choices if choice.provider == "sarvam"] or [SttChoice(provider="sarvam")]
        return self._chain([*(named if has_sarvam else []), *map(_for_malayalam, choices)], "stt")

    def _chain(self, choices: list[SttChoice], key: str, rest: Chain = ()) -> Chain:
        made = (self._make(choice, key) for choice in choices)
        engines = (self._engines.setdefault((engine.provider, engine.model), engine) for engine in made)
        return tuple(dict.fromkeys([*engines, *rest]))

    def _make(self, choice: SttChoice, key: str) -> Engine:
        config, stt, name = self._config, self._config.stt, choice.provider
        model = choice.model or _DEFAULT_MODELS.get(name, "")
        if command := stt.providers.get(name):
            from voicegw.hear.engines.command import CommandEngine

            return CommandEngine(name, command, choice.model or command.model, config)
        if name == "local":
            from voicegw.hear.engines.local import LocalEngine

            return LocalEngine(_local_model(model, config.path.parent, key), stt, self._worker)
        if name == "sarvam":
            from voicegw.hear.engines.sarvam import SarvamEngine

            api_key = config.secrets.require(stt.sarvam.key_env, f"{key} (sarvam)")
            return SarvamEngine(stt.sarvam.base_url, api_key, model, stt.timeout_s)
        if name not in (known := sorted({*_DEFAULT_MODELS, *config.providers, *stt.providers})):
            raise ConfigError(f"{key}: unknown provider '{name}'; {nearest(name, known)}")
        if not model:
            raise ConfigError(f"{key}: '{name}' needs a model", fix="Name it beside the provider.")
        from voicegw.hear.engines.server import ServerEngine

        return ServerEngine(config.endpoint(name, key), model, stt.timeout_s)


def _for_malayalam(choice: SttChoice) -> SttChoice:
    return _GROQ_LARGE if choice.provider == "groq" and choice.model in (None, _DEFAULT_MODELS["groq"]) else choice


def _local_model(typed: str, config_folder: Path, key: str) -> str:
    """An absolute folder, or a full hub name."""
    if (folder := config_folder / Path(typed).expanduser()).is_dir():
        return str(folder.resolve())
    if typed.startswith(("/", ".", "~")):
        raise ConfigError(f"{key}: there is no model folder at {folder}")
    size = "large-v3-turbo" if typed == "turbo" else typed.removeprefix("whisper-")
    return typed if "/" in typed else f"openai/whisper-{size}"
