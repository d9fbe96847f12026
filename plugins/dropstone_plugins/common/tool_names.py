"""The names that providers take for a tool."""

import re

NAME_RULE = "A name has at most 64 ASCII letters, digits, _ or -, and starts with a letter or _."


def is_legal_name(name: str) -> bool:
    """Whether every provider accepts it as a tool's name."""
    return bool(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name))
