"""The ways to write speech down: a local model, an OpenAI-style server, Sarvam, or a command."""
