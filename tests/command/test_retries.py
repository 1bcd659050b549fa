"""Which replies are failures, and which of those are worth another try."""

import time
from concurrent.futures import ThreadPoolExecutor

from harness import DONE, Case, body, compact, event, run
from server import Server

REQUEST = b'{"stream":true,"messages":[{"role":"user","content":"2+2?"}]}'
GOOD = [event(content="4"), DONE]


def error(**members):
    return compact({"error": {"message": "No", **members}})


# An HTTP status and a body, with the message and the number of tries that they should give.
FAILURES = [
    (400, error(type="invalid_request_error", code=None), "invalid_request_error): No", 1),
    (400, b'{"object":"error","code":"1500","raw_status_code":400}', "(1500, 400)", 1),
    (401, error(type="invalid_request_error", code="invalid_api_key"), "invalid_api_key", 1),
    (403, error(type="permission_error", code=20015), "permission_error", 1),
    (404, error(type="not_found_error", code=None), "not_found_error", 1),
    (404, b"404 page not found", "upstream error (404): 404 page not found", 1),
    (429, error(type="requests", code="rate_limit_exceeded"), "rate_limit_exceeded", 3),
    (429, b'{"status":429,"title":"Too Many Requests"}\n', "(429): Too Many Requests", 3),
    (502, b"<html>\n<title>502 Bad Gateway</title>\n</html>\n", "(502): 502 Bad Gateway", 3),
    (503, b"no healthy upstream", "upstream error: no healthy upstream", 3),
    (200, b'data: {"ok":false}\n\n', "upstream error", 3),
]


class Retries(Case):
    def test_curl_without_its_heads(self):
        def ask(failure):
            server = Server(self, failure[:2])
            return run("--retries", 2, "--exec", *server.curl(), stdin=REQUEST), server.requests

        with ThreadPoolExecutor(len(FAILURES)) as pool:
            for failure, (result, requests) in zip(FAILURES, pool.map(ask, FAILURES)):
                with self.subTest(failure):
                    self.expect(result, 5, failure[2], failure[1])
                    self.assertEqual(len(requests), failure[3])

    def test_a_page_under_200_with_its_head(self):
        server = Server(self, [b"<html><title>Sign in</title></html>"])
        self.expect(run("-x", *server.curl("-i"), stdin=REQUEST), 5, "upstream error: Sign in")

    def test_other_apis_and_other_requests_are_no_failure(self):
        for request, reply in (
            (REQUEST, b'{"type":"message","content":[]}'),
            (REQUEST, b'data: {"type":"response.created"}\n\n'),
            (REQUEST, b'[{"candidates":[]}]'),
            (b'{"input":"a"}', b'{"data":[]}'),
        ):
            self.expect(run("-x", *Server(self, [reply]).curl(), stdin=request), 0, stdout=reply)

    def test_an_invalid_request_is_sent_once(self):
        server = Server(self, [500, error()])
        result = run("--retries", 2, "-x", *server.curl(), stdin=b'{"messages":[{},]}')
        self.expect(result, 5, "invalid JSON")
        self.assertEqual(len(server.requests), 1)

    def test_retry_after_sets_the_wait(self):
        times = []

        def note(_):
            times.append(time.monotonic())

        server = Server(self, [429, {"Retry-After": "2"}, note, error()], [note, body(content="4")])
        result = run("--retries", 1, "-x", *server.curl("-i"), stdin=REQUEST)
        self.expect(result, 0, "trying again")
        self.assertGreaterEqual(times[1] - times[0], 2)

    def test_a_long_retry_after_ends_the_tries(self):
        for wait in ("61", "Fri, 01 Jan 2100 00:00:00 GMT"):
            server = Server(self, [429, {"Retry-After": wait}, error()], GOOD)
            self.expect(run("--retries", 1, "-x", *server.curl("-i"), stdin=REQUEST), 5, "HTTP 429")
            self.assertEqual(len(server.requests), 1)
