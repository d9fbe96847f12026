import json

from dropstone.testing import Call


def test_every_call_is_logged(dropstone_project):
    dropstone_project["a.txt"] = "text"
    calls = [Call("read", filePath="a.txt"), Call("read", filePath="missing"), Call("bash", command="ls")]
    dropstone_project.run(*calls, auto=False)
    log = (dropstone_project.home / ".local/share/dropstone/audit.jsonl").read_text()
    lines = [json.loads(line) for line in log.splitlines()]
    assert [line["outcome"] for line in lines] == ["done", "failed", "refused"]
    assert lines[2]["args"] == {"command": "ls"}
