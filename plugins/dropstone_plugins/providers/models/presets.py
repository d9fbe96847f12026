"""Providers that need no settings. With several keys set, the first here is the default."""

import os
from collections.abc import Mapping
from typing import NamedTuple


class Preset(NamedTuple):
    """One without a `key_variable` is a server of the user's own."""

    title: str
    url: str
    api: str = "chat"
    key_variable: str = ""
    url_variable: str = ""
    tiers: Mapping[str, str] = {}

    def environment_key(self) -> str:
        return os.environ.get(self.key_variable, "").strip()


PRESETS = {
    "anthropic": Preset(
        "Anthropic",
        "https://api.anthropic.com/v1",
        "anthropic",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_BASE_URL",
        {"fast": "claude-haiku-5-5", "pro": "claude-sonnet-5-6", "heavy": "claude-opus-5-6"},
    ),
    "openai": Preset(
        "OpenAI",
        "https://api.openai.com/v1",
        "responses",
        "OPENAI_API_KEY",
        "OPENAI_BASE_URL",
        {"fast": "gpt-6-luna", "pro": "gpt-6.2-sol", "heavy": "gpt-6.3-astra"},
    ),
    "gemini": Preset(
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        key_variable="GEMINI_API_KEY",
        tiers={"fast": "gemini-3.5-flash-lite", "pro": "gemini-3.8-flash", "heavy": "gemini-3.1-pro-preview"},
    ),
    "openrouter": Preset(
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        key_variable="OPENROUTER_API_KEY",
        tiers={
            "fast": "anthropic/claude-haiku-5.5",
            "pro": "anthropic/claude-sonnet-5.6",
            "heavy": "anthropic/claude-opus-5.6",
        },
    ),
    "deepseek": Preset(
        "DeepSeek",
        "https://api.deepseek.com/v1",
        key_variable="DEEPSEEK_API_KEY",
        tiers={"fast": "deepseek-v4-flash", "pro": "deepseek-v4-pro", "heavy": "deepseek-v4-pro"},
    ),
    "ollama": Preset("Ollama", "http://127.0.0.1:11434/v1", url_variable="OLLAMA_HOST"),
    "llama.cpp": Preset("llama.cpp", "http://127.0.0.1:8080/v1"),
    "lmstudio": Preset("LM Studio", "http://127.0.0.1:1234/v1"),
}
ALIASES = {"google": "gemini", "llamacpp": "llama.cpp"}
HOSTED = {name: preset for name, preset in PRESETS.items() if preset.key_variable}
