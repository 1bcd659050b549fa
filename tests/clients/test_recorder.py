"""vcrpy records a cassette, the filter rewrites it, and vcrpy replays it with the server off."""

import asyncio
import gzip
import json
import threading
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import aiohttp
import httpx
import vcr
from harness import DONE, Case, body, event, run
from server import Server

REQUEST = b'{"messages":[{"role":"assistant","%s":"It\'s so"}]}'
THOUGHT = 'Zwei und zwei, it\'s "four" ' * 8


def replies(**fields):
    return [
        event(**fields) * 3 + DONE,
        body(content="é").replace(b"\\u00e9", "é".encode()) + body(**fields),
        gzip.compress(body(**fields)),
    ]


def ask(url, spelling):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(url, REQUEST % spelling) as response:
        data = response.read()
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


class Recorder(Case):
    def test_a_rewritten_cassette_replays(self):
        recording = Case()
        url = Server(recording, *([reply] for reply in replies(reasoning=THOUGHT))).url
        with vcr.use_cassette("cassette.yaml"):
            for _ in range(3):
                ask(url, b"reasoning")
        recording.doCleanups()

        self.expect(
            run("--request", "reasoning_content", "-d", "-i", "cassette.yaml"), 0, "1 changed"
        )

        expected = replies(reasoning=THOUGHT, reasoning_content=THOUGHT)
        expected[-1] = gzip.decompress(expected[-1])
        with vcr.use_cassette(
            "cassette.yaml", record_mode="none", match_on=["uri", "raw_body"]
        ) as cassette:
            self.assertEqual([ask(url, b"reasoning_content") for _ in expected], expected)
            self.assertEqual(
                cassette.requests[0].headers["Content-Length"],
                str(len(REQUEST % b"reasoning_content")),
            )


TEXT = 'Zwölf: it\'s "十二" 🤔\n' * 8
FORMS = ["json", "gzip", "sse"]


def history(spelling):
    turn = {"role": "assistant", "content": "12", spelling: TEXT}
    return {"model": "m", "messages": [{"role": "user", "content": "3·4?"}, turn]}


def reply(form, *spellings):
    message = {"content": "Größer", **dict.fromkeys(spellings, TEXT)}
    choice = {"index": 0, "delta" if form == "sse" else "message": message}
    data = json.dumps({"choices": [choice]}, ensure_ascii=False).encode()
    return b"data: %s\n\n" % data * 2 + DONE if form == "sse" else data


class Upstream(BaseHTTPRequestHandler):
    """Replies in the form that the path names. Unlike `Server`, it sends a Content-Length."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        form = self.path[1:]
        data = reply(form, "reasoning_content")
        self.send_response(200)
        if form == "gzip":
            data = gzip.compress(data)
            self.send_header("Content-Encoding", "gzip")
        if form == "sse":
            self.send_header("Content-Type", "text/event-stream")
        else:
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", len(data))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def upstream():
    with HTTPServer(("127.0.0.1", 0), Upstream) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class Migration:
    """A subclass supplies `post`, which returns a response's headers and decoded body."""

    def migrate(self, options, *spellings):
        request = history("reasoning_content")
        with upstream() as url, vcr.use_cassette("cassette.yaml"):
            for form in FORMS:
                self.post(f"{url}/{form}", request)

        result = run("--request", "reasoning", *options, "-i", "cassette.yaml")
        self.expect(result, 0, "1 changed")

        with vcr.use_cassette("cassette.yaml", record_mode="none", match_on=["uri", "raw_body"]):
            with self.assertRaises(vcr.errors.CannotOverwriteExistingCassetteException):
                self.post(f"{url}/json", request)
            for form in FORMS:
                headers, data = self.post(f"{url}/{form}", history("reasoning"))
                self.assertEqual(data.decode(), reply(form, *spellings).decode())
                if form == "json":
                    self.assertEqual(headers["Content-Length"], str(len(data)))

    def test_a_renamed_cassette_replays(self):
        self.migrate(["--response", "reasoning"], "reasoning")

    def test_a_cassette_with_longer_bodies_replays(self):
        self.migrate(["-d"], "reasoning_content", "reasoning")


class Httpx(Migration, Case):
    """vcrpy 4 stores these replies under `content`."""

    def post(self, url, request):
        response = httpx.post(url, json=request, trust_env=False)
        return response.headers, response.content


class Aiohttp(Migration, Case):
    """vcrpy stores a `json=` request as YAML structure, and its repeats as aliases."""

    def post(self, url, request):
        async def exchange():
            async with aiohttp.ClientSession() as session:
                async with session.request("POST", url, json=request) as response:
                    return response.headers, await response.read()

        return asyncio.run(exchange())
