"""An audit log: one line of JSON for every tool call, refused ones too, in audit.jsonl in the data directory."""

import json
import time

from dropstone import ToolInput, ToolResult, hookimpl


@hookimpl
def tool_execute_after(input: ToolInput, output: ToolResult) -> None:
    outcome = "refused" if output.display.get("refused") else "failed" if output.error else "done"
    line = {"time": time.time(), "session": input.session.id, "tool": input.tool, "args": input.args}
    with (input.session.app.data_dir / "audit.jsonl").open("a") as log:
        log.write(json.dumps(line | {"outcome": outcome}, default=str) + "\n")
