"""What a session's log amounts to: the model's context, plugins' records and the bill."""

from typing import Any

from dropstone.messages import AssistantMessage, Compaction, Entry, Message, Notice, Record, ToolCall, ToolResult, Usage


class History:
    """Holds only what is current, so memory stays flat. The store has the whole log."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.records: dict[str, Any] = {}
        self.notices: dict[str, str] = {}  # the latest text on each topic that is still in `messages`
        self.usage = Usage(cost=0.0)
        self.compactions = 0
        self.unanswered: list[ToolCall] = []
        self._reply = -1  # where the latest reply is

    def apply(self, entry: Entry) -> None:
        match entry:
            case Record():
                self.records[entry.key] = entry.value
            case Usage():
                self.usage += entry
            case Compaction():
                self.messages, self.notices, self.unanswered = [], {}, []
                self.compactions += 1
                for message in entry.messages:
                    self._add(message)
            case _:
                self._add(entry)
                if isinstance(entry, AssistantMessage) and entry.usage:
                    self.usage += entry.usage

    def _add(self, message: Message) -> None:
        match message:
            case ToolResult():
                self._answer(message)
                return
            case AssistantMessage():
                for call in list(self.unanswered):  # Only a damaged log lacks these.
                    self._answer(ToolResult("The result was lost.", True, call_id=call.id, tool=call.name))
                self._reply, self.unanswered = len(self.messages), list(message.calls)
            case Notice() if message.topic:
                self.notices[message.topic] = message.text
        self.messages.append(message)

    def _answer(self, result: ToolResult) -> None:
        """Providers want results right after their reply and in its order, whenever they finished."""
        waiting = [call.id for call in self.unanswered]
        if result.call_id in waiting and isinstance(reply := self.messages[self._reply], AssistantMessage):
            earlier_waiting = waiting.index(result.call_id)
            position = reply.calls.index(self.unanswered.pop(earlier_waiting))
            self.messages.insert(self._reply + 1 + position - earlier_waiting, result)
