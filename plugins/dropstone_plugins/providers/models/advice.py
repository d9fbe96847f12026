"""What to tell a user who has no model."""

from dropstone import ConfigError
from dropstone_plugins.providers.models.presets import HOSTED

FREE_MODEL = """\
For a free model on this machine, install Ollama (https://ollama.com/download), then:
  OLLAMA_CONTEXT_LENGTH=32768 ollama serve &
  ollama pull qwen3:8b
  dropstone --model ollama/qwen3:8b"""


def no_model() -> ConfigError:
    variables = ", ".join(preset.key_variable for preset in HOSTED.values())
    return ConfigError(f"""\
No model is set up. Do one of these:
- Run `dropstone login`, which finds a running Ollama, llama.cpp or LM Studio server, or stores a key.
- Set a key: {variables}.
- Name a local server's model: --model ollama/NAME, llama.cpp/NAME or lmstudio/NAME.
- Describe any other server under "provider" in dropstone.json, and set "model".
{FREE_MODEL}""")
