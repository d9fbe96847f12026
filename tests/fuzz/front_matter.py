"""Front matter gives values or a `DocumentError`, and so does the agent that it describes."""

import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["dropstone_plugins", "yaml"]):
    import yaml  # noqa: F401 - the parser imports it late, when it could not be instrumented

    from dropstone_plugins.agent.task.files import parse_agent
    from dropstone_plugins.common.front_matter import Document, DocumentError

FIELDS = ["description", "tools", "disallowedTools", "permission", "permissions", "steps", "model"]


def check(data):
    field, text = FIELDS[data[0] % len(FIELDS) if data else 0], data[1:].decode(errors="replace")
    with suppress(DocumentError):
        document = Document(f"---\n{field}:{text}\n---\nBody.")
        for key in document.keys:
            assert b"\n" not in document.text(key).encode()
            document.value(key)
        parse_agent("fuzzed", document)


if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
