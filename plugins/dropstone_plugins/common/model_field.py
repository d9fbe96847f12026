"""The model that an agent's or a command's file asks for."""

import re

from dropstone_plugins.common.front_matter import Document

TIERS = ("fast", "pro", "heavy")
CLAUDE_TIERS = {"haiku": "fast", "sonnet": "pro", "opus": "heavy"}


def wanted_model(document: Document) -> str | None:
    """A provider/model or a tier. Empty for the session's model; None if the name is of no use without a provider."""
    name = (document.text("model") or document.text("tier")).partition("#")[0].strip()
    if "/" in name:
        return name
    if name.lower() in (*TIERS, "", "inherit"):
        return name.lower().replace("inherit", "")
    return next((CLAUDE_TIERS[word] for word in re.findall("[a-z]+", name.lower()) if word in CLAUDE_TIERS), None)
