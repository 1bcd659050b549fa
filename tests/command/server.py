"""An upstream on loopback that follows a script."""

import socket
import threading
from collections import namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import PATIENCE

CUT = object()  # drops the connection in mid-response
HANG = object()  # stays silent until the server is closed


class Server:
    """Each request gets the next reply, and the last one is repeated. A reply is a list of steps:
    an HTTP status first if it is not 200, then headers if there are any, then bytes, seconds to
    wait, functions, CUT or HANG."""

    def __init__(self, test, *replies):
        self.requests = []
        closed = threading.Event()
        outer = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def do_POST(self):
                outer.requests.append(self.rfile.read(int(self.headers["Content-Length"])))
                steps = list(replies[min(len(outer.requests), len(replies)) - 1])
                self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.send_response(steps.pop(0) if isinstance(steps[0], int) else 200)
                for header in (steps.pop(0) if isinstance(steps[0], dict) else {}).items():
                    self.send_header(*header)
                self.send_header("Transfer-Encoding", "chunked")
                self.end_headers()
                self.close_connection = True
                try:
                    self.follow(steps)
                except ConnectionError:
                    pass  # the client gave up, as some tests want it to

            def follow(self, steps):
                for step in steps:
                    step = step(outer.requests[-1]) if callable(step) else step
                    if step is CUT or closed.is_set():
                        return
                    if step is HANG or isinstance(step, float):
                        closed.wait(None if step is HANG else step)
                    elif step:
                        self.wfile.write(b"%x\r\n%s\r\n" % (len(step), step))
                self.wfile.write(b"0\r\n\r\n")

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for cleanup in (server.server_close, server.shutdown, closed.set):
            test.addCleanup(cleanup)
        self.url = f"http://127.0.0.1:{server.server_port}/v1/chat/completions"

    def curl(self, *options):
        return ["curl", "-sSN", "--noproxy", "*", *options, "--json", "@-", self.url]


Request = namedtuple("Request", "method path headers body port")
SSE = "Content-Type: text/event-stream"
END = b"0\r\n\r\n"


def head(status, *headers):
    return "\r\n".join([f"HTTP/1.1 {status} Status", *headers, "", ""]).encode()


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def sized(data, *headers, status=200):
    return head(status, f"Content-Length: {len(data)}", *headers) + data


def streamed(*pieces):
    """The start of a stream, to which END is still to be added."""
    return head(200, SSE, "Transfer-Encoding: chunked") + b"".join(map(chunk, pieces))


class RawServer(ThreadingHTTPServer):
    """Like Server, but it takes any method, keeps connections open, and sends its bytes as they
    are, heads too. A step is bytes, an Event to wait for, CUT, or HANG, which here lasts until the
    other side closes and then releases `dropped`. A reply may also be a function, which gets the
    handler with the body still unread, and returns the steps."""

    request_queue_size = 256

    def __init__(self, test, *replies, tls=None):
        super().__init__(("127.0.0.1", 0), RawHandler)
        self.replies, self.requests, self.dropped = replies, [], threading.Semaphore(0)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        test.addCleanup(self.server_close)
        test.addCleanup(self.shutdown)


class RawHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            pass  # the client gave up, as some tests want it to

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        pieces = []
        while size := int(self.rfile.readline().strip() or b"0", 16):
            pieces.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(pieces)

    def do_POST(self):
        replies, requests = self.server.replies, self.server.requests
        reply = replies[min(len(requests), len(replies) - 1)]
        if not callable(reply):
            port = self.client_address[1]
            requests.append(Request(self.command, self.path, self.headers, self.read_body(), port))
        for step in reply(self) if callable(reply) else reply:
            if isinstance(step, bytes):
                self.wfile.write(step)
            elif isinstance(step, threading.Event):
                step.wait(PATIENCE)
            else:
                self.close_connection = True
                if step is HANG:
                    self.hang()
                return

    do_GET = do_HEAD = do_PUT = do_DELETE = do_OPTIONS = do_CONNECT = do_POST

    def hang(self):
        try:
            self.rfile.read()
        finally:
            self.server.dropped.release()

    def log_message(self, *_):
        pass
