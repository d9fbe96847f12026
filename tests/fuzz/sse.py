"""Where a stream is cut never changes its events, and any event gives a reply or a `Failure` in every format."""

import json
import sys
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["dropstone_plugins"]):
    from dropstone_plugins.common.sse import SseReader
    from dropstone_plugins.providers.anthropic.reply import MessagesReader
    from dropstone_plugins.providers.chat.reply import ChatReader
    from dropstone_plugins.providers.responses.reply import ResponsesReader
    from dropstone_plugins.providers.shared.failures import Failure
    from dropstone_plugins.providers.shared.stream import take

from tests.providers.wire import thinks_and_calls

READERS = {"chat": ChatReader, "responses": ResponsesReader, "anthropic": MessagesReader}
ODD_VALUES = [None, True, 0, -1, 1.5, "", "x", [], [None], [[]], [{}], {}, {"type": []}]


def events(chunks):
    reader = SseReader()
    return [event for chunk in chunks for event in reader.feed(chunk)] + reader.close()


def damaged(value, choices):
    """Random bytes seldom make JSON, so they choose which parts of a sound event to replace."""
    if (choice := next(choices, 255)) < len(ODD_VALUES):
        return ODD_VALUES[choice]
    if isinstance(value, dict):
        return {key: damaged(item, choices) for key, item in value.items()}
    return [damaged(item, choices) for item in value] if isinstance(value, list) else value


def check(data):
    size = data[0] % 7 + 1 if data else 1
    assert events([data]) == events(data[start : start + size] for start in range(0, len(data), size))
    for api, sound in SOUND.items():
        reader, choices = READERS[api](), iter(data)
        with suppress(Failure):
            for event in [*(json.dumps(damaged(it, choices)) for it in sound), *events([data])]:
                take(reader, event)
        calls, opaque = reader.result()
        assert all(isinstance(field, str) for call in calls for field in vars(call).values())
        json.dumps([opaque, reader.joined(False), reader.joined(True)])


SOUND = {
    api: [json.loads(it) for it in events(["".join(thinks_and_calls(api).body).encode()]) if it != "[DONE]"]
    for api in READERS
}

if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
