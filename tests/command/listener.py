"""The built program under --listen, and a client for it."""

import http.client
import os
import signal
import socket
import subprocess
import tempfile

from harness import BINARY, PATIENCE, compact
from server import RawServer

CHAT = "/v1/chat/completions"
QUESTION = {"role": "user", "content": "2+2?"}


def chat(*messages, **settings):
    return compact({"model": "m", "messages": messages or [QUESTION], **settings})


def message(data=b"", *headers, line=f"POST {CHAT} HTTP/1.1", host="localhost"):
    """A request as bytes. It states its length if it has a body."""
    length = [f"Content-Length: {len(data)}"] if data else []
    return "\r\n".join([line, f"Host: {host}", *length, *headers, "", ""]).encode() + data


def receive(connection, method="POST"):
    response = http.client.HTTPResponse(connection, method=method)
    response.begin()
    return Reply(response)


def receive_until(connection, wanted):
    seen = b""
    while wanted not in seen:
        piece = connection.recv(65536)
        assert piece, f"{wanted!r} never came after {seen!r}"
        seen += piece
    return seen


def read_all(connection):
    return b"".join(iter(lambda: connection.recv(65536), b""))


class Reply:
    """What a client has got. `whole` is false if the connection closed before the body's end."""

    def __init__(self, response):
        self.status, self.headers = response.status, response.headers
        try:
            self.body, self.whole = response.read(), True
        except http.client.IncompleteRead as cut:
            self.body, self.whole = cut.partial, False


class Listener:
    """It listens on a free port until stop(), or until the test ends."""

    def __init__(self, test, *arguments, environment=None, **options):
        self.test = test
        self.errors = test.enterContext(tempfile.TemporaryFile("a+"))
        self.process = subprocess.Popen(
            [BINARY, "--listen", "0", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=self.errors,
            env={**os.environ, "no_proxy": "*", **(environment or {})},
            **options,
        )
        test.addCleanup(self.end, test)
        ready = self.process.stdout.readline().decode()
        test.assertRegex(ready, r"^listening on http://127\.0\.0\.1:\d+\n$", self.log())
        self.url = ready.split()[-1]
        self.port = int(ready.split(":")[-1])

    def log(self):
        return os.pread(self.errors.fileno(), 1 << 26, 0).decode()

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), PATIENCE)

    def send(self, data):
        """Returns a new connection, which is closed when the test ends."""
        connection = self.test.enterContext(self.connect())
        connection.sendall(data)
        return connection

    def ask(self, body=None, path=CHAT, method="POST", headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, body, headers or {})
            return Reply(connection.getresponse())
        finally:
            connection.close()

    def stop(self):
        """Returns the exit status. The log is whole only after this."""
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(PATIENCE)

    def end(self, test):
        self.process.kill()
        self.process.communicate()
        test.assertNotRegex(self.log(), "Sanitizer|runtime error")


def forward(test, *replies, options=(), base=""):
    """A RawServer with these replies, and a listener in front of it."""
    server = RawServer(test, *replies)
    return server, Listener(test, "--upstream", server.url + base, *options)
