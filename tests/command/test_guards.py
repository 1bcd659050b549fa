"""What --listen refuses. Every address here is one of the test's own."""

import resource
import select
import socket
from threading import Event

from harness import DONE, Case, body, event, run, wait_until
from listener import CHAT, chat, forward, message, read_all, receive
from server import CUT, END, RawServer, chunk, sized, streamed

OK = [sized(body(content="4"))]


class Guards(Case):
    def answers(self, status, *requests, options=()):
        """Only a request that gets 200 may reach the upstream, and the listener goes on."""
        server, listener = forward(self, OK, options=options)
        for request in requests:
            with self.subTest(request[:120]):
                self.assertEqual(receive(listener.send(request)).status, status)
        self.assertEqual(len(server.requests), len(requests) if status == 200 else 0)
        self.assertEqual((listener.ask(chat()).status, listener.stop()), (200, 0))

    def test_no_other_host_is_reached(self):
        other = RawServer(self, OK)
        host = other.url.removeprefix("http://")
        lines = (f"CONNECT {host}", f"GET {other.url}/", f"GET @{host}/", "CONNECT /")
        self.answers(400, *(message(line=f"{line} HTTP/1.1") for line in lines))
        self.answers(200, message(line=f"GET //{host}/ HTTP/1.1"), message(chat(), host=host))
        self.assertEqual(other.requests, [])

    def test_dot_segments(self):
        bad = ("/..", "/a/../b", "/a/..?q", "/%2e%2e/b", "/a/.%2E/b", "/a/%2E./", "/a%2f..%2fb")
        self.answers(400, *(message(line=f"GET {path} HTTP/1.1") for path in bad))
        good = ("/a..b", "/a/...", "/..a/b", "/a?q=/../")
        self.answers(200, *(message(line=f"GET {path} HTTP/1.1") for path in good))

    def test_an_upgrade_is_refused_but_h2c_is_ignored(self):
        upgrade = "Connection: Upgrade"
        self.answers(400, message(b"", upgrade, "Upgrade: websocket", line="GET / HTTP/1.1"))
        server, listener = forward(self, OK)
        request = message(chat(), upgrade + ", HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: ")
        self.assertEqual(receive(listener.send(request)).status, 200)
        self.assertNotRegex(str(server.requests[0].headers).lower(), "upgrade|http2")

    def test_a_password_in_the_upstreams_url(self):
        url = RawServer(self, OK).url.replace("//", "//user:secret@")
        result = run("--listen", 0, "--upstream", url)
        self.expect(result, 2, "--upstream", b"")
        self.assertNotIn(b"secret", result.stderr)

    def test_the_host_must_be_local(self):
        good = "127.0.0.1 127.8.9.1:80 [::1] [::1]:80 LocalHost:1 a.localhost host.docker.internal"
        self.answers(200, *(message(chat(), host=host) for host in good.split()))
        bad = "a.example localhost.example 127.0.0.1.example notlocalhost xinternal 192.0.2.1 [::2]"
        self.answers(403, *(message(chat(), host=host) for host in bad.split()))

    def test_malformed_http(self):
        self.answers(
            400,
            b"nonsense\r\n\r\n",
            b"\x16\x03\x01\x02\x00\x01\r\n\r\n",
            b"GET / HTTP/1.1\r\n\r\n",
            message(chat(), "Host: a.example"),
            message(line="GET /a b HTTP/1.1"),
            message(b"", "No colon"),
            message(b"", "X-A: b\0c"),
            message(b"", "Content-Length: -1"),
            message(chat(), "Content-Length: 1"),
            message(chunk(chat()) + END, "Transfer-Encoding: chunked"),
            message(b"", "Transfer-Encoding: gzip") + chat(),
            message(b"", "Transfer-Encoding: chunked") + b"xyz\r\n",
        )

    def test_the_size_of_a_head(self):
        self.answers(200, message(chat(), "X-A: " + "a" * 60_000))
        self.answers(
            431,
            message(chat(), "X-A: " + "a" * 66_000),
            message(chat(), *["X-A: " + "a" * 1000] * 66),
            message(line=f"GET /{'a' * 66_000} HTTP/1.1"),
        )

    def test_the_size_of_a_chat_request(self):
        options = ["--max-size", 1000]
        self.answers(200, message(chat().ljust(1000)), options=options)
        self.answers(
            413,
            message(b"", "Content-Length: 1001"),
            message(b"", "Content-Length: 1001", "Expect: 100-continue"),
            message(chat().ljust(2 << 20)),
            message(b"", "Transfer-Encoding: chunked") + chunk(chat().ljust(1001)),
            options=options,
        )

    def test_the_number_of_connections(self):
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        if limits[1] < 2048:
            self.skipTest("too few descriptors")
        _, listener = forward(self, OK)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
        self.addCleanup(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        clients = [listener.send(b"") for _ in range(1024)]
        self.assertEqual(receive(listener.send(message(chat()))).status, 503)
        clients[-1].sendall(message(chat()))
        self.assertEqual(receive(clients[-1]).status, 200)
        clients[0].close()
        wait_until(lambda: listener.ask(chat()).status == 200)

    def test_a_slow_client_slows_only_its_own_upstream(self):
        for path in (CHAT, "/other"):
            blocked, piece = Event(), chunk(event(content="x" * 60_000))

            def flood(handler):
                if b"stream" not in handler.read_body():
                    yield from OK
                    return
                yield streamed()
                for _ in range(2000):
                    if not select.select([], [handler.connection], [], 0.3)[1]:
                        blocked.set()
                        yield chunk(DONE) + END
                        return
                    yield piece
                yield CUT

            _, listener = forward(self, flood)
            slow = listener.send(message(chat(stream=True), line=f"POST {path} HTTP/1.0"))
            wait_until(blocked.is_set)
            self.assertEqual(listener.ask(chat()).status, 200)
            self.assertTrue(read_all(slow).endswith(DONE))

    def test_half_a_request_holds_up_nobody_and_is_not_forwarded(self):
        server, listener = forward(self, OK)
        clients = [listener.send(message(chat())[:end]) for end in (0, 9, -1)]
        self.assertEqual(listener.ask(chat()).status, 200)
        for client in clients:
            client.shutdown(socket.SHUT_WR)
            self.assertNotIn(b" 200 ", read_all(client))
        self.assertEqual((listener.stop(), len(server.requests)), (0, 1))
