"""An upstream on loopback that follows a script."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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
