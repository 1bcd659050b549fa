"""What passes between a client and its upstream under --listen."""

import gzip
import random
import signal
import socket
import ssl
import struct
import subprocess
import time
import unittest
from threading import Event

from harness import DONE, PATIENCE, RECORDINGS, Case, body, compact, event, run, wait_until
from listener import CHAT, Listener, chat, forward, message, read_all, receive, receive_until
from server import CUT, END, HANG, SSE, RawServer, chunk, head, sized, streamed

STREAM = chat(stream=True)
THOUGHT, BOTH = event(reasoning="Hm"), event(reasoning="Hm", reasoning_content="Hm")
ANSWER = event("stop", content="4") + DONE
BODY = body(content="4", reasoning="Hm")
BODY_BOTH = body(content="4", reasoning="Hm", reasoning_content="Hm")
HISTORY = chat({"role": "assistant", "content": "4", "reasoning": "Hm"})
OK = [sized(BODY)]


class Exchanges(Case):
    def good(self, reply, data, status=200):
        self.assertEqual((reply.status, reply.body, reply.whole), (status, data, True))


class Requests(Exchanges):
    def test_the_path_and_query_are_appended(self):
        for base, path, joined in (
            ("", CHAT, CHAT),
            ("/", "/v1/models?a=%2F&b=c+d", "/v1/models?a=%2F&b=c+d"),
            ("/v1", CHAT + "?api-version=1", CHAT + "?api-version=1"),
            ("/v1/", "/chat/completions", CHAT),
            ("/v1", "/v1beta/models", "/v1/v1beta/models"),
            ("/v1beta/openai", CHAT, "/v1beta/openai/chat/completions"),
            ("/api/paas/v4", "/v1/models/a%2Fb", "/api/paas/v4/models/a%2Fb"),
            ("/vendor", CHAT, "/vendor" + CHAT),
        ):
            with self.subTest(base=base, path=path):
                server, listener = forward(self, OK, base=base)
                self.good(listener.ask(chat(), path), BODY)
                self.assertEqual(server.requests[0].path, joined)

    def test_only_chat_is_filtered(self):
        server, listener = forward(self, OK, options=["-d", "--request", "reasoning_content"])
        for path in (CHAT, "/deployments/x/chat/completions?v=1", "/api/chat"):
            self.good(listener.ask(HISTORY, path), BODY_BOTH)
            self.assertEqual(server.requests[-1].body, HISTORY.replace(b'ing"', b'ing_content"'))
        for data, path, method, headers in (
            (HISTORY, "/v1/embeddings", "POST", {}),
            (HISTORY, CHAT + "/1", "POST", {}),
            (HISTORY, "/v1/x?y=/chat/completions", "POST", {}),
            (HISTORY, CHAT, "PUT", {}),
            (b"", CHAT, "GET", {}),
            (b"", "/v1/files/1", "DELETE", {}),
            (gzip.compress(HISTORY), CHAT, "POST", {"Content-Encoding": "gzip"}),
        ):
            with self.subTest(path=path, method=method):
                self.good(listener.ask(data or None, path, method, headers), BODY)
                self.assertEqual(server.requests[-1][:2], (method, path))
                self.assertEqual(server.requests[-1].body, data)

    def test_only_end_to_end_headers_pass(self):
        kept = {"Authorization": "Bearer k", "Content-Type": "a/b", "X-Id": "1", "X-Empty": ""}
        hop = {"Keep-Alive": "timeout=5", "X-Hop": "1", "Proxy-Authorization": "x", "TE": "gzip"}
        back = ["Set-Cookie: a=1", "Set-Cookie: b=2", "Connection: x-hop", "X-Hop: 1"]
        server, listener = forward(self, [sized(BODY, *back, "Keep-Alive: max=7", status=201)])
        for path in (CHAT, "/other"):
            with self.subTest(path):
                reply = listener.ask(chat(), path, headers={**kept, **hop, "Connection": "x-hop"})
                self.good(reply, BODY, 201)
                self.assertEqual(reply.headers.get_all("Set-Cookie"), ["a=1", "b=2"])
                self.assertEqual([name for name in hop if name in reply.headers], [])
                sent = server.requests[-1].headers
                self.assertEqual({name: sent[name] for name in kept}, kept)
                self.assertEqual([name for name in hop if name in sent], [])
                self.assertEqual(sent.get_all("Host"), [f"127.0.0.1:{server.server_port}"])
                listener.ask(chat(), path)
                names = set(map(str.lower, server.requests[-1].headers))
                self.assertEqual(names, {"host", "content-length", "accept-encoding"})

    def test_expect_is_answered_before_the_body(self):
        server, listener = forward(self, OK)
        for path in (CHAT, "/v1/files"):
            request = message(chat(), "Expect: 100-continue", line=f"POST {path} HTTP/1.1")
            client = listener.send(request.removesuffix(chat()))
            self.assertRegex(receive_until(client, b"\r\n\r\n"), rb"^HTTP/1.1 100 ")
            client.sendall(chat())
            self.good(receive(client), BODY)
            self.assertEqual(server.requests[-1].body, chat())

    def test_large_and_chunked_bodies(self):
        noise = random.Random(1).randbytes(5 << 20)
        server, listener = forward(self, [sized(noise)], options=["--max-size", "1MiB"])
        for data in (noise, iter([noise[:7], noise[7:]])):
            self.assertTrue(listener.ask(data, "/v1/files").body == noise)
            self.assertTrue(server.requests[-1].body == noise)
        server, listener = forward(self, OK, options=["-d"])
        self.good(listener.ask(iter([chat()[:7], chat()[7:]])), BODY_BOTH)
        self.assertEqual(server.requests[0].body, chat())

    def test_a_request_inherits_nothing_from_the_one_before(self):
        server, listener = forward(self, [sized(b"")])
        large = bytes(2 << 20)
        kinds = [("HEAD", None), ("GET", None), ("POST", b"a"), ("PUT", large), ("DELETE", None)]
        for method, data in (kind for first in kinds for then in kinds for kind in (first, then)):
            read_all(
                listener.send(
                    message(data or b"", "Connection: close", line=f"{method} / HTTP/1.1")
                )
            )
            sent = server.requests[-1]
            self.assertEqual((sent.method, sent.body == (data or b"")), (method, True))
            self.assertEqual(sent.headers["Content-Length"], data and str(len(data)))
        self.assertEqual(len({request.port for request in server.requests}), 1)

    def test_an_upload_is_not_held(self):
        begun = Event()

        def reply(handler):
            handler.rfile.read(1 << 20)
            begun.set()
            return [HANG]

        _, listener = forward(self, reply)
        listener.send(message(bytes(4 << 20), line="POST /v1/files HTTP/1.1")[:-1])
        self.assertTrue(begun.wait(PATIENCE))


class Replies(Exchanges):
    def test_redirects_are_not_followed(self):
        server, listener = forward(self, [sized(b"", "Location: /new", status=307)])
        for path in (CHAT, "/other"):
            reply = listener.ask(chat(), path)
            self.good(reply, b"", 307)
            self.assertEqual(reply.headers["Location"], "/new")
        self.assertEqual(len(server.requests), 2)

    def test_gzip_is_unpacked_only_to_be_filtered(self):
        for plain, filtered in ((BODY, BODY_BOTH), (THOUGHT + ANSWER, BOTH + ANSWER)):
            packed = gzip.compress(plain)
            server, listener = forward(
                self, [sized(packed, "Content-Encoding: gzip")], options=["-d"]
            )
            for path, asked, data, encoding in (
                (CHAT, "identity", filtered, None),
                ("/other", "gzip, br", packed, "gzip"),
            ):
                reply = listener.ask(chat(), path, headers={"Accept-Encoding": "gzip, br"})
                self.good(reply, data)
                self.assertEqual(reply.headers["Content-Encoding"], encoding)
                self.assertIn(reply.headers["Content-Length"], (None, str(len(data))))
                self.assertEqual(server.requests[-1].headers.get_all("Accept-Encoding"), [asked])

    def test_each_event_goes_out_as_it_comes(self):
        for path, first in ((CHAT, BOTH), ("/v1/responses", THOUGHT)):
            go = Event()
            _, listener = forward(
                self, [streamed(THOUGHT), go, chunk(ANSWER), HANG], options=["-d"]
            )
            client = listener.send(message(STREAM, line=f"POST {path} HTTP/1.1"))
            seen = receive_until(client, first).lower()
            if path == CHAT:
                self.assertIn(b"\r\nx-accel-buffering: no\r\n", seen)
            go.set()
            receive_until(client, DONE)

    def test_replies_without_a_body(self):
        for method, path, status, headers in (
            ("HEAD", "/v1/models", 200, ["Content-Length: 42"]),
            ("HEAD", "/v1/models", 200, ["Transfer-Encoding: chunked"]),
            ("DELETE", "/v1/files/1", 204, []),
            ("GET", "/v1/models", 304, ["Content-Length: 42"]),
            ("POST", CHAT, 304, []),
        ):
            with self.subTest(method=method, status=status, headers=headers):
                _, listener = forward(self, [head(status, *headers)], OK)
                first = message(chat() * (path == CHAT), line=f"{method} {path} HTTP/1.1")
                client = listener.send(first + message(chat(), "Connection: close"))
                one, two, data = read_all(client).split(b"\r\n\r\n")
                self.assertEqual((one[:12], two[:12]), (b"HTTP/1.1 %d" % status, b"HTTP/1.1 200"))
                self.assertEqual(data, BODY)
                if method == "HEAD" and "42" in headers[0]:
                    self.assertIn(b"content-length: 42", one.lower())

    def test_http_1_0_gets_no_chunks(self):
        _, listener = forward(self, [streamed(THOUGHT, ANSWER) + END])
        for path in (CHAT, "/other"):
            client = listener.send(message(STREAM, line=f"POST {path} HTTP/1.0"))
            top, data = read_all(client).split(b"\r\n\r\n")
            self.assertNotIn(b"chunked", top)
            self.assertEqual(data, THOUGHT + ANSWER)

    def test_a_reply_that_ends_with_its_connection(self):
        _, listener = forward(self, [head(200, SSE) + THOUGHT + ANSWER, CUT])
        for path in (CHAT, "/other"):
            self.good(listener.ask(STREAM, path), THOUGHT + ANSWER)

    def test_ollama_streams_by_default_and_without_heartbeats(self):
        first, last = (
            compact({"message": {"role": "assistant", "thinking": "Hm"}, "done": done}) + b"\n"
            for done in (False, True)
        )
        go = Event()
        options = ["-d", "--heartbeat", "10ms"]
        _, listener = forward(self, [streamed(first), go, chunk(last) + END], options=options)
        client = listener.send(message(chat(), line="POST /api/chat HTTP/1.0"))
        seen = receive_until(client, b"false}\n")
        time.sleep(0.1)  # room for heartbeats that must not come
        go.set()
        data = (seen + read_all(client)).split(b"\r\n\r\n")[1]
        self.assertEqual(data, run("-d", stdin=first + last).stdout)


class Options(Exchanges):
    def test_events(self):
        for data in (THOUGHT + ANSWER, BODY):
            _, listener = forward(self, [sized(data)], options=["-f", "events"])
            reply = listener.ask(STREAM)
            self.good(reply, run("-f", "events", stdin=data).stdout)
            self.assertEqual(reply.headers.get_content_type(), "text/event-stream")

    def test_drop_comments(self):
        reply = [streamed(b": hi\n\n", ANSWER) + END]
        self.good(forward(self, reply, options=["--drop-comments"])[1].ask(STREAM), ANSWER)

    def test_a_repeated_try_leaves_no_trace(self):
        for failure in (
            [sized(b"busy", "Retry-After: 0", status=503)],
            [streamed(b": hi\n\n", event(role="assistant")), CUT],
        ):
            good = [streamed(ANSWER) + END]
            server, listener = forward(self, failure, good, options=["--retries", 1])
            reply = listener.ask(STREAM)
            self.good(reply, ANSWER)
            self.assertNotIn("Retry-After", reply.headers)
            self.assertEqual([request.body for request in server.requests], [STREAM] * 2)

    def test_what_is_not_tried_again(self):
        for path, failure, status in (
            (CHAT, [sized(b"{}", status=400)], 400),
            (CHAT, [sized(b"{}", "Retry-After: 61", status=429)], 429),
            (CHAT, [streamed(THOUGHT), CUT], 200),
            ("/other", [sized(b"{}", status=503)], 503),
        ):
            server, listener = forward(self, failure, options=["--retries", 1])
            self.assertEqual((listener.ask(STREAM, path).status, len(server.requests)), (status, 1))

    def test_heartbeats_before_the_head_and_between_events(self):
        one, two = Event(), Event()
        reply = [one, streamed(THOUGHT), two, chunk(ANSWER) + END]
        _, listener = forward(self, reply, options=["--heartbeat", "20ms"])
        client = listener.send(message(STREAM, line=f"POST {CHAT} HTTP/1.0"))
        seen = receive_until(client, b": keep-alive\n")
        one.set()
        seen += receive_until(client, THOUGHT + b": keep-alive\n")
        two.set()
        top, data = (seen + read_all(client)).split(b"\r\n\r\n")
        self.assertRegex(top, rb"(?s)^HTTP/1.. 200 .*text/event-stream")
        self.assertEqual(data.replace(b": keep-alive\n", b""), THOUGHT + ANSWER)


class Connections(Exchanges):
    def test_both_sides_are_kept_alive(self):
        server, listener = forward(self, OK, [streamed(ANSWER) + END], [sized(b"no", status=404)])
        client = listener.send(b"")
        for data, status in ((BODY, 200), (ANSWER, 200), (b"no", 404), (b"no", 404)):
            client.sendall(message(chat()))
            self.good(receive(client), data, status)
        self.assertEqual(len({request.port for request in server.requests}), 1)

    def test_an_upstream_connection_outlives_its_client(self):
        server, listener = forward(self, OK)
        for _ in range(3):
            read_all(listener.send(message(chat(), "Connection: close")))
        self.assertEqual(len({request.port for request in server.requests}), 1)

    def test_tls_is_verified(self):
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=t"
        for address, trusted, status in (("1", False, 502), ("2", True, 502), ("1", True, 200)):
            more = f" -keyout key -out cert -addext subjectAltName=IP:127.0.0.{address}"
            subprocess.run((command + more).split(), check=True, capture_output=True)
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain("cert", "key")
            server = RawServer(self, OK, tls=tls)
            environment = {"SSL_CERT_FILE": "cert"} if trusted else {}
            reply = Listener(self, "--upstream", server.url, environment=environment).ask(chat())
            self.assertEqual((reply.status, len(server.requests)), (status, int(status == 200)))
            self.assertRegex(reply.body, b"choices" if status == 200 else b"cert.*upstream_error")

    def test_proxy_variables(self):
        server, proxy = RawServer(self, OK), RawServer(self, OK)
        environment = {"http_proxy": proxy.url, "no_proxy": "", "NO_PROXY": ""}
        listener = Listener(self, "--upstream", server.url, environment=environment)
        self.good(listener.ask(chat()), BODY)
        self.assertEqual([request.path for request in proxy.requests], [server.url + CHAT])

    def test_a_client_that_leaves_ends_the_upstream_request(self):
        for path in (CHAT, "/other"):
            for sent in (b"", streamed(THOUGHT)):
                for leave in (socket.socket.close, lambda client: client.shutdown(socket.SHUT_WR)):
                    server, listener = forward(self, [sent, HANG], options=["--retries", 1])
                    client = listener.send(message(STREAM, line=f"POST {path} HTTP/1.1"))
                    wait_until(lambda: server.requests)
                    if sent:
                        receive_until(client, THOUGHT)
                    leave(client)
                    self.assertTrue(server.dropped.acquire(timeout=1), (path, sent, leave))
                    self.assertEqual((listener.stop(), len(server.requests)), (0, 1))

    def test_so_does_one_whose_leaving_shows_only_when_it_is_written_to(self):
        for path in (CHAT, "/other"):
            left = Event()
            server, listener = forward(self, [streamed(THOUGHT), left, chunk(THOUGHT), HANG])
            # The listener stops reading from a client that is this far ahead with its requests.
            client = listener.send(message(STREAM, line=f"POST {path} HTTP/1.1") + b"\n" * 100_000)
            receive_until(client, THOUGHT)
            time.sleep(0.5)  # Until then, a timer of libcurl's own would end any wait.
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            client.close()
            left.set()
            self.assertTrue(server.dropped.acquire(timeout=10), path)


class Process(Exchanges):
    def interrupted(self, number, *rest):
        """A listener that got a signal in mid-stream, and that stream's client."""
        _, listener = forward(self, [streamed(THOUGHT), *rest])
        client = listener.send(message(STREAM))
        receive_until(client, THOUGHT)
        listener.process.send_signal(number)
        self.assertRaises(subprocess.TimeoutExpired, listener.process.wait, 0.1)
        return listener, client

    def test_a_signal_lets_open_exchanges_finish(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            go = Event()
            listener, client = self.interrupted(number, go, chunk(ANSWER) + END)
            go.set()
            self.assertTrue(read_all(client).endswith(DONE + b"\r\n" + END))
            self.assertEqual(listener.process.wait(PATIENCE), 0)

    def test_a_second_signal_does_not_wait(self):
        listener, client = self.interrupted(signal.SIGTERM, HANG)
        listener.process.send_signal(signal.SIGINT)
        self.assertEqual(listener.process.wait(9), 0)
        self.assertFalse(read_all(client).endswith(END))

    def test_the_grace_is_ten_seconds(self):
        started = time.monotonic()
        listener, client = self.interrupted(signal.SIGTERM, HANG)
        self.assertEqual(listener.process.wait(30), 0)
        self.assertGreaterEqual(time.monotonic() - started, 10)
        self.assertFalse(read_all(client).endswith(END))

    def test_one_line_for_each_exchange_without_key_or_query(self):
        _, listener = forward(self, OK, OK, [streamed(THOUGHT), CUT], options=["-d"])
        for index, path in enumerate((CHAT, "/v1/embeddings", CHAT), 1):
            data = chat(model="m\x1b\n") if index == 3 else chat()
            listener.ask(data, path + "?key=secret", headers={"Authorization": "Bearer secret"})
            wait_until(lambda: listener.log().count("\n") >= index)
        self.assertEqual((listener.stop(), listener.process.stdout.read()), (0, b""))
        self.assertNotRegex(listener.log(), "secret|key=|\x1b")
        good, other, cut = listener.log().splitlines()
        self.assertRegex(good, rf"POST {CHAT} m 200 ok \d+ms.*\w")
        self.assertRegex(other, r"POST /v1/embeddings .*200 .*\d+ms")
        self.assertRegex(cut, " 200 incomplete ")


@unittest.skipUnless(RECORDINGS.is_dir(), "no recordings")
class Recordings(Exchanges):
    def test_the_same_bytes_as_through_the_pipe(self):
        folders = ("streams", "responses", "lines")
        paths = [path for folder in folders for path in sorted((RECORDINGS / folder).iterdir())]
        replies = [[sized(path.read_bytes())] for path in paths]
        for options in ([], ["-d"], ["-e", "--response", "reasoning_content"]):
            _, listener = forward(self, *replies, options=options)
            for path in paths:
                with self.subTest(path.name, options=options):
                    target = "/api/chat" if "ollama-native" in path.name else CHAT
                    reply = listener.ask(chat(stream=path.suffix != ".json"), target)
                    piped = run(*options, path)
                    if piped.returncode == 6:
                        self.assertTrue(reply.body.startswith(piped.stdout))
                        self.assertIn(b'{"error":', reply.body[len(piped.stdout) :])
                        self.assertFalse(reply.whole)
                    else:
                        self.assertEqual((reply.status, reply.body), (200, piped.stdout))
                        self.assertTrue(reply.whole or piped.returncode == 5)
