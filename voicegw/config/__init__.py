"""The YAML config and the secrets beside it. Each section has its own file."""

from voicegw.config.loading import default_config_path, load_config, parse_config
from voicegw.config.root import Config

__all__ = ["Config", "default_config_path", "load_config", "parse_config"]
