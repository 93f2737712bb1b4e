"""A language server for which each word `wrong` is an error. Its argument is how it behaves."""

import json
import re
import sys
import time

manner, texts = sys.argv[1], {}


def send(**message):
    body = json.dumps({"jsonrpc": "2.0"} | message).encode()
    sys.stdout.buffer.write(b"Content-Type: x\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))
    sys.stdout.buffer.flush()


def ranges(text, word):
    for number, line in enumerate(text.split("\n")):
        for found in re.finditer(word, line):
            start = len(line[: found.start()].encode("utf-16-le")) // 2
            yield {
                "start": {"line": number, "character": start},
                "end": {"line": number, "character": start + len(word)},
            }


def errors(uri):
    found = [{"range": place, "severity": 1, "message": "It is wrong."} for place in ranges(texts[uri], "wrong")]
    return found + [{"range": place, "severity": 2, "message": "A warning."} for place in ranges(texts[uri], "odd")]


def answer(method, params):
    if method == "initialize":
        return {"capabilities": {"diagnosticProvider": {}} if manner == "pull" else {}}
    if method == "textDocument/diagnostic":
        return {"kind": "full", "items": errors(params["textDocument"]["uri"])}
    if method == "workspace/symbol":
        return [{"name": "older", "location": {"uri": uri, "range": next(ranges(texts[uri], "old"))}} for uri in texts]
    if method == "textDocument/hover":
        return {"contents": "The second."} if params["position"]["character"] > 0 else None
    # It names the files that its other arguments give, whether it may or not.
    uri = params["textDocument"]["uri"]
    uris = [uri] + [f"{uri.rpartition('/')[0]}/{name}" for name in sys.argv[2:]]
    places = {each: list(ranges(texts.get(each, "old"), "old")) for each in uris}
    if method == "textDocument/rename":
        return {
            "changes": {
                each: [{"range": place, "newText": params["newName"]} for place in places[each]] for each in uris
            }
        }
    return [{"uri": each, "range": place} for each in uris for place in places[each]]


while line := sys.stdin.buffer.readline():
    message = json.loads(sys.stdin.buffer.read(int(line.split(b":")[1]) + 2))
    method, params = message.get("method"), message.get("params")
    if method in ("textDocument/didOpen", "textDocument/didChange"):
        document = params["textDocument"]
        texts[document["uri"]] = params.get("contentChanges", [document])[0]["text"]
        if manner == "crash":
            sys.exit("It broke.")
        time.sleep(0.6 if manner in ("slow", "wiping") else 0)
        if manner not in ("pull", "silent"):
            version = {} if manner in ("unversioned", "wiping") else {"version": document["version"]}
            send(
                method="textDocument/publishDiagnostics",
                params={"uri": document["uri"], "diagnostics": errors(document["uri"])} | version,
            )
    elif method == "textDocument/didClose" and manner == "wiping":
        send(method="textDocument/publishDiagnostics", params={"uri": params["textDocument"]["uri"], "diagnostics": []})
    elif method and "id" in message:
        send(id=message["id"], result=answer(method, params))
