"""A language server for plain text: `python fake_language_server.py LOG [FAULT]`.

A word is defined where it follows "def ". Each word that starts with BAD is an error, and WARN a warning.
It logs every message that it gets, and pushes its diagnostics.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import unquote

log, fault = Path(sys.argv[1]), "".join(sys.argv[2:])
documents = {}


def record(entry):
    with log.open("a") as file:
        print(json.dumps(entry), file=file)


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.buffer.flush()


def messages():
    while header := sys.stdin.buffer.readline():
        sys.stdin.buffer.readline()
        yield json.loads(sys.stdin.buffer.read(int(header.split()[1])))


def spans(pattern, text):
    for number, line in enumerate(re.split(r"\r\n|\n", text)):
        for match in re.finditer(pattern, line):
            start, end = ({"line": number, "character": len(line[:it].encode("utf-16-le")) // 2} for it in match.span())
            yield match[0], {"start": start, "end": end}


def word_at(params):
    at = params["position"]
    for word, span in spans(r"\w+", documents[params["textDocument"]["uri"]]):
        if (
            span["start"]["line"] == at["line"]
            and span["start"]["character"] <= at["character"] < span["end"]["character"]
        ):
            return word
    return "(?!)"


def find(pattern):
    """Files that are not open are read with their BOM, as some real servers do."""
    texts = {path.as_uri(): path.read_text() for path in Path.cwd().parent.rglob("*.txt")} | documents
    return [{"uri": uri, "range": span} for uri, text in texts.items() for _, span in spans(pattern, text)]


def publish(document, text):
    documents[document["uri"]] = text
    while fault == "slow" and not Path("go").exists():
        time.sleep(0.01)
    found = [
        {"range": span, "message": f"{word} is\n  wrong", "severity": 1 if word.startswith("BAD") else 2}
        for word, span in spans(r"(BAD|WARN)\w*", text)
    ]
    if fault != "no-diagnostics":
        params = {"uri": unquote(document["uri"]), "version": document["version"], "diagnostics": found}
        send(method="textDocument/publishDiagnostics", params=params)


def answer(method, params):
    match method:
        case "initialize":
            return {"result": {"capabilities": {"definitionProvider": True}}}
        case _ if fault == "nonsense":
            return {"result": [{"uri": 7}]}
        case "textDocument/hover" if word_at(params) == "crash":
            sys.exit("out of memory")
        case "textDocument/hover":
            return {"result": {"contents": ["about", {"language": "text", "value": word_at(params)}]}}
        case "textDocument/definition":
            return {"result": find(rf"(?<=def ){word_at(params)}\b")}
        case "textDocument/references":
            return {"result": find(rf"\b{word_at(params)}\b")}
        case "textDocument/documentSymbol":
            return {"result": None}
        case "workspace/symbol":
            name = params["query"]
            return {"result": [{"name": name, "kind": 12, "location": it} for it in find(rf"def {name}\b")]}
    return {"error": {"code": -32601, "message": "no such method"}}


def serve():
    for message in messages():
        record(message)
        method, params = message.get("method"), message.get("params")
        if method == "initialized":
            send(
                id="settings",
                method="workspace/configuration",
                params={"items": [{"section": "a.b"}, {"section": "z"}]},
            )
            send(id="odd", method="unheard/of")
        elif method == "textDocument/didOpen":
            publish(params["textDocument"], params["textDocument"]["text"])
        elif method == "textDocument/didChange":
            publish(params["textDocument"], params["contentChanges"][0]["text"])
        elif method == "textDocument/didClose":
            del documents[params["textDocument"]["uri"]]
        elif method and "id" in message:
            send(id=message["id"], **answer(method, params))


helper = subprocess.Popen(["sleep", "300"])  # It holds our pipes, as a real server's workers do.
record({"method": "start", "pids": [os.getpid(), helper.pid], "env": dict(os.environ)})
if fault == "dead":
    sys.exit("cannot find the toolchain")
if fault == "babbling":
    print("Usage: server [options]\r\n\r\n", flush=True)
if fault == "indexing":
    send(method="$/progress", params={"token": 1, "value": {"kind": "begin"}})
if fault == "silent":
    time.sleep(300)
serve()
