"""Under --listen, a failure never looks like success."""

import gzip
import json
import re
import socket
from threading import Event

from harness import DONE, Case, body, compact, error_event, event
from listener import CHAT, Listener, chat, forward, message, read_all, receive_until
from server import CUT, END, HANG, RawServer, chunk, head, sized, streamed

STREAM = chat(stream=True)
TOKEN, FINISH, BODY = event(content="4"), event("stop"), body(content="4")
ERROR = compact({"error": {"message": "No", "code": 429}})
SOON = "200ms"


class Failures(Case):
    def own_error(self, data):
        error = json.loads(data)["error"]
        self.assertEqual(error, {"message": error["message"], "type": "upstream_error"})
        self.assertTrue(error["message"])

    def refused(self, reply, status):
        self.assertEqual((reply.status, reply.whole), (status, True), reply.body)
        self.assertEqual(reply.headers.get_content_type(), "application/json")
        self.own_error(reply.body)

    def broken(self, reply, sent):
        """Returns what follows the whole events."""
        self.assertEqual((reply.status, reply.body[: len(sent)], reply.whole), (200, sent, False))
        return reply.body[len(sent) :]

    def test_the_upstreams_errors_pass_unchanged(self):
        for status, data in (
            (300, b""),
            (400, ERROR),
            (404, b"404 page not found"),
            (429, ERROR + b"\n"),
            (500, body(reasoning="Hm")),
            (503, b"<html><title>Down</title></html>"),
            (200, ERROR),
            (200, b'{"detail":"No"}'),
            (200, error_event(message="No")),
        ):
            _, listener = forward(
                self, [sized(data, "Retry-After: 7", status=status)], options=["-d"]
            )
            for request in (chat(), STREAM):
                with self.subTest(status=status, data=data, request=request):
                    reply = listener.ask(request)
                    self.assertEqual((reply.status, reply.headers["Retry-After"]), (status, "7"))
                    if status == 200 and data.startswith(b"{") and request == STREAM:
                        # An SDK would take the plain body for a stream with no events.
                        error = rb'{"error":.*No"' if b"detail" in data else re.escape(data)
                        self.assertRegex(reply.body, rb"\Adata: " + error + rb".*\n\n\Z")
                    else:
                        self.assertEqual(reply.body, data)

    def test_an_unreachable_upstream(self):
        closed = self.enterContext(socket.socket())
        closed.bind(("127.0.0.1", 0))
        listener = Listener(self, "--upstream", f"http://127.0.0.1:{closed.getsockname()[1]}")
        for path in (CHAT, "/other"):
            self.refused(listener.ask(STREAM, path + "?key=secret"), 502)
        listener.stop()
        self.assertNotIn("secret", listener.log())

    def test_an_upstream_that_speaks_no_tls(self):
        server = RawServer(self, [sized(BODY)])
        server.finish_request = lambda connection, _: connection.sendall(sized(b"", status=400))
        listener = Listener(self, "--upstream", server.url.replace("http", "https"))
        self.refused(listener.ask(chat()), 502)

    def test_a_failure_before_anything_was_sent(self):
        for steps in (
            [CUT],
            [b"HTTP/1.1 200 OK\r\nContent-", CUT],
            [b"not HTTP\r\n\r\n", CUT],
            [streamed(), CUT],
            [streamed(TOKEN[:20]), CUT],
            [sized(BODY)[:-9], CUT],
            [sized(BODY[:-9])],
            [sized(gzip.compress(BODY)[:20], "Content-Encoding: gzip")],
            [sized(b"")],
            [sized(b"<html><title>Sign in</title></html>")],
            [sized(b'{"ok":true}')],
        ):
            _, listener = forward(self, steps)
            for request in (chat(), STREAM):
                with self.subTest(steps[0], request=request):
                    self.refused(listener.ask(request), 502)

    def test_a_timer_before_anything_was_sent(self):
        for sent, *options in (
            (b"", "--first-timeout"),
            (b"", "--token-timeout"),
            (streamed(), "--first-timeout"),
            (sized(BODY)[:-9], "--token-timeout"),
            (streamed(b": hi\n\n"), "--retries", 1, "--first-timeout"),
        ):
            with self.subTest(sent, options=options):
                server, listener = forward(self, [sent, HANG], options=[*options, SOON])
                self.refused(listener.ask(STREAM), 504)
                self.assertTrue(server.dropped.acquire(timeout=30))

    def test_a_stream_that_fails_after_its_head(self):
        for sent, rest, options in (
            (TOKEN, [CUT], []),
            (TOKEN, [END], []),
            (TOKEN, [chunk(TOKEN[:20]), CUT], []),
            (TOKEN, [chunk(TOKEN[:20]), END], []),
            (b": hi\n\n", [CUT], []),
            (TOKEN, [HANG], ["--idle-timeout", SOON]),
            (TOKEN, [chunk(TOKEN[:20]), HANG], ["--idle-timeout", SOON]),
        ):
            with self.subTest(sent, rest=rest):
                _, listener = forward(self, [streamed(sent), *rest], options=options)
                last = self.broken(listener.ask(STREAM), sent)
                self.assertRegex(last, rb"\Adata: .*\n\n\Z")
                self.own_error(last[6:])

    def test_the_upstreams_error_event_gets_no_second(self):
        sent = TOKEN + error_event(message="No")
        for end in (CUT, END):
            with self.subTest(end):
                _, listener = forward(self, [streamed(sent), end])
                self.assertEqual(self.broken(listener.ask(STREAM), sent), b"")

    def test_a_break_after_the_end_is_clean(self):
        for sent in (TOKEN + DONE, TOKEN + FINISH):
            for end, options in ((CUT, []), (HANG, ["--idle-timeout", SOON])):
                reply = forward(self, [streamed(sent), end], options=options)[1].ask(STREAM)
                self.assertEqual((reply.status, reply.body, reply.whole), (200, sent, True))

    def test_each_choice_needs_its_finish(self):
        sent = TOKEN.replace(b'"index":0', b'"index":1') + FINISH
        _, listener = forward(self, [streamed(sent), CUT])
        self.own_error(self.broken(listener.ask(STREAM), sent)[6:])

    def test_ollama_gets_its_error_as_a_line(self):
        line = compact({"message": {"role": "assistant", "content": "4"}, "done": False}) + b"\n"
        for rest in ([CUT], [END], [chunk(line[:20]), CUT]):
            _, listener = forward(self, [streamed(line), *rest])
            last = self.broken(listener.ask(chat(), "/api/chat"), line)
            self.assertRegex(last, rb'\A\{"error":".+"\}\n\Z')

    def test_an_unfiltered_reply_that_breaks_off(self):
        for sent in (streamed(TOKEN), head(200, "Content-Length: 999") + TOKEN):
            _, listener = forward(self, [sent, CUT])
            self.assertEqual(self.broken(listener.ask(STREAM, "/other"), TOKEN), b"")

    def test_after_a_heartbeat_an_error_status_is_an_event(self):
        pretty = json.dumps(json.loads(ERROR), indent=2).encode()
        for data, cause in ((ERROR, "No"), (pretty, "No"), (b"<title>Down</title>", "Down|429")):
            with self.subTest(data):
                go = Event()
                reply = [go, sized(data, status=429)]
                _, listener = forward(self, reply, options=["--heartbeat", "20ms"])
                client = listener.send(message(STREAM, line=f"POST {CHAT} HTTP/1.0"))
                self.assertRegex(receive_until(client, b": keep-alive\n"), rb"^HTTP/1.. 200 ")
                go.set()
                last = read_all(client).replace(b": keep-alive\n", b"")
                self.assertRegex(last, rb"\A(data: .*\n)+\n\Z")
                self.assertRegex(
                    json.loads(last.replace(b"data: ", b""))["error"]["message"], cause
                )

    def test_a_heartbeat_sends_no_head_unless_a_stream_was_asked_for(self):
        options = ["--heartbeat", "20ms", "--first-timeout", SOON]
        _, listener = forward(self, [HANG], options=options)
        self.refused(listener.ask(chat()), 504)
        self.assertEqual(listener.ask(STREAM, "/api/chat").status, 504)

    def test_events_end_with_the_verdict(self):
        _, listener = forward(self, [streamed(TOKEN), CUT], options=["-f", "events"])
        reply = listener.ask(STREAM)
        self.assertRegex(reply.body, rb"(?s)text_delta.*event: done.*incomplete")
        self.assertFalse(reply.whole)
