"""How tools that are not Dropstone's own are shown to rules and to the user."""

import json

from dropstone import Access, ToolInput


def access_by_arguments(call: ToolInput) -> Access:
    """Nothing is known of what the call touches, so its arguments stand for it."""
    return Access(subject=json.dumps(call.args, ensure_ascii=False, default=str) if call.args else "")
