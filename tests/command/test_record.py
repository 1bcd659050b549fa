"""What --record stores, and that it replays as the client first saw it."""

import gzip
import re
import resource
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from harness import DONE, PATIENCE, Case, body, error_event, event, run, wait_until
from listener import CHAT, Listener, chat, forward
from server import CUT, HANG, Server, sized

SSE = {"Content-Type": "text/event-stream"}
JSON = {"Content-Type": "application/json"}
THOUGHT = event(reasoning="Hm")
STREAM = THOUGHT + event("stop", content="4") + DONE
BODY = body(reasoning="Hm", content="4")
LOOKALIKE = b"No.\n\n###\nPOST /v1/chat/completions HTTP/1.1\n\n{}\nHTTP/1.1 200 OK\r\n\r\n"

# What the upstream does, and the status and wholeness that the client should see.
REPLIES = {
    "a stream": ([SSE, STREAM], 200, True),
    "a body": ([JSON, BODY.strip()], 200, True),
    "a 429": ([429, {**JSON, "Retry-After": "7"}, b'{"error":{"message":"Slow"}}'], 429, True),
    "an empty 502": ([502, {}], 502, True),
    "an error that looks like HTTP": ([500, {"Content-Type": "text/plain"}, LOOKALIKE], 500, True),
    "an error event": ([SSE, THOUGHT, error_event(message="No")], 200, None),
    "a page under 200": ([{"Content-Type": "text/html"}, b"<html>Sign in</html>"], 502, True),
    "a stream cut inside an event": ([SSE, THOUGHT, THOUGHT[:30], CUT], 200, False),
    "a stream that ends unfinished": ([SSE, THOUGHT], 200, False),
    "a cut body": ([JSON, BODY[:30], CUT], 502, True),
    "a stream cut inside a character": ([SSE, THOUGHT, THOUGHT[:52] + b"\xc3", CUT], 200, False),
    "a stream cut before its last blank line": ([SSE, THOUGHT, THOUGHT[:-1], CUT], 200, False),
    "a stream cut inside its first event": ([SSE, THOUGHT[:30], CUT], 502, True),
    "a stream cut after its finish": ([SSE, STREAM.removesuffix(DONE), CUT], 200, True),
    "a cut after the head": ([SSE, CUT], 502, True),
    "an empty 200": ([JSON], 502, True),
    "a redirect": ([307, {}, b"Moved"], 307, True),
    "an error body under 200": ([JSON, b'{"error":{"message":"No"}}'], 200, True),
    "a gzipped error": ([400, {"Content-Encoding": "gzip"}, gzip.compress(b"No")], 400, True),
    "a gzipped body": ([{**JSON, "Content-Encoding": "gzip"}, gzip.compress(BODY)], 200, True),
    "a gzipped stream": ([{**SSE, "Content-Encoding": "gzip"}, gzip.compress(STREAM)], 200, True),
    "CRLF": ([SSE, b": hi\r\n\r\n" + STREAM.replace(b"\n", b"\r\n")], 200, True),
}


def stored():
    return {path.name: path.read_bytes() for path in sorted(Path("r").iterdir())}


def seen(reply):
    """An error of the listener's own may give another cause: a file has no connection to lose."""
    own = rb'"message":"(\\.|[^"\\])+"(?=,"type":"upstream_error")'
    headers = [reply.headers[name] for name in ("Content-Type", "Retry-After", "Content-Encoding")]
    return reply.status, reply.whole, headers, re.sub(own, b"", reply.body)


def question(number):
    return chat({"role": "user", "content": f"{number}?"}, stream=True)


class Record(Case):
    def record(self, *replies, options=(), **more):
        self.server = Server(self, *replies)
        upstream = self.server.url.removesuffix(CHAT)
        return Listener(self, "--upstream", upstream, "--record", "r", *options, **more)

    def read_stream_until(self, listener, wanted):
        client = HTTPConnection("127.0.0.1", listener.port, timeout=PATIENCE)
        self.enterContext(closing(client)).request("POST", CHAT, chat(stream=True))
        self.assertIn(wanted, iter(client.getresponse().readline, b""))
        return client

    def test_each_reply_replays_as_the_client_first_saw_it(self):
        recorder = self.record(*(steps for steps, _, _ in REPLIES.values()), options=["-d"])
        requests = [chat(seed=name, stream="body" not in name) for name in REPLIES]
        firsts = [recorder.ask(request) for request in requests]
        self.assertEqual(recorder.stop(), 0)
        self.assertEqual(len(stored()), len(REPLIES))
        replay = Listener(self, "-d", "r")
        for (name, (_, status, whole)), request, first in zip(REPLIES.items(), requests, firsts):
            with self.subTest(name):
                self.assertEqual(first.status, status)
                self.assertIn(whole, (first.whole, None))
                self.assertEqual(seen(replay.ask(request)), seen(first))
        self.assertEqual(replay.stop(), 0)

    def test_both_sides_are_stored_unfiltered_and_without_secrets(self):
        request = chat({"role": "assistant", "reasoning": "Hm"}, stream=True)
        options = ["-d", "--request", "strip"]
        listener = self.record([{**SSE, "Set-Cookie": "secret"}, STREAM], options=options)
        names = ("Authorization", "api-key", "x-api-key", "Cookie", "User-Agent", "X-Other")
        listener.ask(request, CHAT + "?key=secret", headers=dict.fromkeys(names, "secret") | JSON)
        self.assertEqual(listener.stop(), 0)
        self.assertEqual(list(stored()), ["0001.http"])
        self.assertEqual(Path("r/0001.http").stat().st_mode & 0o777, 0o600)
        self.assertNotIn("secret", listener.log())
        expected = (
            b"POST /v1/chat/completions HTTP/1.1\nContent-Type: application/json\n"
            b"Content-Length: %d\n\n%s\nHTTP/1.1 200 OK\nContent-Type: text/event-stream\n"
            b"Content-Length: %d\n\n%s" % (len(request), request, len(STREAM), STREAM)
        )
        self.assertEqual(stored()["0001.http"].split(), expected.split())

    def test_only_chat_is_recorded_and_no_file_is_replaced(self):
        self.write("r/0001.http", b"Mine.")
        listener = self.record([SSE, STREAM])
        self.assertEqual(listener.ask(b'{"input":"x"}', "/v1/embeddings").status, 200)
        self.write("r/0002.http", b"Mine too.")
        listener.ask(question(0))
        self.assertEqual(listener.stop(), 0)
        self.assertEqual(list(stored()), ["0001.http", "0002.http", "0003.http"])
        self.assertEqual(list(stored().values())[:2], [b"Mine.", b"Mine too."])

    def test_only_the_last_try_is_recorded(self):
        busy = [503, {"Retry-After": "0"}, b"Busy"]
        listener = self.record(busy, [SSE, STREAM], options=["--retries", 1])
        self.assertEqual(listener.ask(question(0)).body, STREAM)
        (recording,) = stored().values()
        self.assertIn(STREAM, recording)
        self.assertNotRegex(recording, b"503|Busy|Retry-After")

    def test_the_file_is_there_before_done_and_what_follows_updates_it(self):
        go_on = threading.Event()
        self.addCleanup(go_on.set)
        listener = self.record([SSE, STREAM, lambda _: go_on.wait() and b": cost 1\n\n"])
        self.read_stream_until(listener, b"data: [DONE]\n")
        self.assertIn(STREAM, stored()["0001.http"])
        go_on.set()
        wait_until(lambda: b": cost 1" in Path("r/0001.http").read_bytes())
        self.assertEqual(listener.stop(), 0)
        self.assertEqual(list(stored()), ["0001.http"])

    def test_a_reply_that_the_client_or_a_timer_ends_is_recorded_as_far_as_it_came(self):
        listener = self.record([SSE, THOUGHT, HANG], options=["--idle-timeout", "100ms"])
        self.assertFalse(listener.ask(question(0)).whole)
        self.assertEqual(listener.stop(), 0)
        listener = self.record([SSE, THOUGHT, HANG])
        self.read_stream_until(listener, THOUGHT[:-1]).close()
        self.assertEqual(listener.stop(), 0)
        replay = Listener(self, "r")
        for reply in map(replay.ask, (question(0), chat(stream=True))):
            self.assertEqual((reply.whole, reply.body[: len(THOUGHT)]), (False, THOUGHT))

    def test_twenty_clients_at_once(self):
        barrier = threading.Barrier(20, timeout=PATIENCE)

        def echo(handler):
            thought = event(reasoning=handler.read_body().decode())
            barrier.wait()
            return [sized(thought + STREAM)]

        _, recorder = forward(self, echo, options=["--record", "r"])
        with ThreadPoolExecutor(20) as pool:
            firsts = list(pool.map(lambda n: recorder.ask(question(n)).body, range(20)))
            self.assertEqual(recorder.stop(), 0)
            self.assertEqual(list(stored()), [f"{n:04}.http" for n in range(1, 21)])
            replay = Listener(self, "r")
            again = list(pool.map(lambda n: replay.ask(question(n)).body, range(20)))
        expected = [event(reasoning=question(n).decode()) + STREAM for n in range(20)]
        self.assertEqual(firsts, expected)
        self.assertEqual(again, expected)

    def test_sigkill_leaves_no_half_file(self):
        listener = self.record([SSE, STREAM], [SSE, THOUGHT * 2000, event(content="4"), HANG])
        listener.ask(question(0))
        before = Path("r/0001.http").read_bytes()
        self.read_stream_until(listener, event(content="4")[:-1])
        listener.process.kill()
        listener.process.wait()
        self.assertEqual(stored(), {"0001.http": before})

    def test_a_full_disk_leaves_no_half_file_and_fails_no_exchange(self):
        long = THOUGHT * 1000 + STREAM
        listener = self.record(
            [SSE, long],
            [SSE, STREAM],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        )
        reply = listener.ask(question(0))
        self.assertEqual((reply.status, reply.whole, reply.body), (200, True, long))
        self.assertEqual(stored(), {})
        listener.ask(question(1))
        self.assertEqual(listener.stop(), 3)
        self.assertIn("cannot write", listener.log())
        self.assertEqual([STREAM in recording for recording in stored().values()], [True])

    def test_migrated_recordings_serve_the_migrated_client(self):
        def history(field):
            return chat({"role": "assistant", field: "Hm"}, stream=True)

        recorder = self.record([SSE, STREAM])
        recorder.ask(history("reasoning"))
        recorder.stop()
        modes = ["--request", "reasoning_content", "--response", "reasoning_content", "r"]
        self.assertEqual(run("--check", *modes).returncode, 1)
        self.expect(run("-i", *modes), 0, "1 changed")
        self.assertEqual(run("--check", *modes).returncode, 0)
        replay = Listener(self, "r")
        migrated = STREAM.replace(b'"reasoning"', b'"reasoning_content"')
        self.assertEqual(replay.ask(history("reasoning_content")).body, migrated)
        self.assertEqual(replay.ask(history("reasoning")).status, 404)
