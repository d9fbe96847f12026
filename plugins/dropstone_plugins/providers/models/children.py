"""Keep providers' keys from child processes."""

from dropstone import Session
from dropstone_plugins.providers.models.presets import HOSTED
from dropstone_plugins.providers.models.providers import Providers

# A local server's key is often a placeholder, such as "x" or "ollama", that other variables hold by chance.
SHORTEST_KEY = 4
NEVER_KEYS = {"HOME", "LANG", "LOGNAME", "PATH", "PWD", "SHELL", "TERM", "USER"}
KEY_VARIABLES = {preset.key_variable for preset in HOSTED.values()}


class _Secrets:
    values: set[str] | None = None


def remove_keys(session: Session, env: dict[str, str]) -> None:
    secrets = session.root.state(_Secrets)
    if secrets.values is None:
        secrets.values = {key for key in Providers(session.app).secrets() if len(key) >= SHORTEST_KEY}
    holders = {name for name, value in env.items() if value.strip() in secrets.values}
    for name in (holders - NEVER_KEYS) | KEY_VARIABLES:
        env.pop(name, None)
