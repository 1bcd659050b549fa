"""No key reaches a message, however it came in."""

from harness import Case, compact, run

KEY = "Zq8Zq8Zq8Zq8Zq8Zq8Zq8Zq8Zq8Zq8Zq8Zq8Zq8Zq8Zq8"


class Secrets(Case):
    def expect_hidden(self, result, status):
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertNotIn(b"Zq8", result.stdout + result.stderr)

    def test_input_that_is_not_understood(self):
        for text in (
            f"GET /v1/models?key={KEY} HTTP/1.1\nAuthorization: Bearer {KEY}\n\n",
            f"X-Custom-Auth: {KEY[:9]}\n",
            f"TOKEN={KEY[:9]}\n",
            f"{KEY}\n",
            '{"api_key":"%s"}' % KEY,
        ):
            for form in ("events", "summary", "text"):
                self.expect_hidden(run("-f", form, stdin=text.encode()), 4)

    def test_an_upstream_that_echoes_it(self):
        for message in (
            f"Incorrect API key provided: sk-{KEY}.",
            f"no route for /v1/chat?token={KEY}",
            f"bad header Authorization: Basic {KEY}",
            f"x-api-key: {KEY} is unknown",
            f"cannot reach https://me:{KEY}@proxy/",
        ):
            for form in ("events", "summary", "text"):
                self.expect_hidden(run("-f", form, stdin=compact({"error": message})), 5)

    def test_words_that_were_meant_for_curl(self):
        self.expect_hidden(run(f"https://host/v1?key={KEY}"), 3)
        self.expect_hidden(run(f"-HAuthorization: Bearer {KEY}"), 2)

    def test_a_difference_inside_a_header(self):
        message = "POST /v1/chat/completions\nAuthorization: Bearer %s\n\n{}"
        self.write("golden", (message % (KEY + "a")).encode())
        self.expect_hidden(run("-o", "golden", "--check", stdin=(message % KEY).encode()), 1)
