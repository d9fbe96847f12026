"""How tools that are not Dropstone's own are named, and shown to rules and to the user."""

import json
import re

from dropstone import Access, ToolInput

NAME_RULE = "A name has at most 64 ASCII letters, digits, _ or -, and starts with a letter or _."


def is_legal_name(name: str) -> bool:
    """Whether every provider accepts it as a tool's name."""
    return bool(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name))


def access_by_arguments(call: ToolInput) -> Access:
    """Nothing is known of what the call touches, so its arguments stand for it."""
    return Access(subject=json.dumps(call.args, ensure_ascii=False, default=str) if call.args else "")
