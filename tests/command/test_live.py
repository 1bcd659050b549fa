"""Timers, heartbeats and retries, with real curl and a server on loopback."""

import json
import subprocess
import threading
import unittest

from harness import (
    DONE,
    PATIENCE,
    RECORDINGS,
    Case,
    body,
    error_event,
    event,
    read_until,
    run,
    start,
)
from server import CUT, HANG, Server

REQUEST = b'{"stream":true,"messages":[{"role":"assistant","reasoning":"a"}]}'
WAIT = b": PROCESSING\n\n"
ROLE, THOUGHT, ANSWER = event(role="assistant"), event(reasoning="Hm"), event(content="4")
REPLY = [ROLE, THOUGHT, ANSWER, DONE]


class Live(Case):
    def ask(self, options, *replies, curl=(), request=REQUEST):
        self.server = Server(self, *replies)
        return run(*options.split(), "--exec", *self.server.curl(*curl), stdin=request)

    def test_request_and_response_are_both_rewritten(self):
        result = self.ask("--request reasoning_content -d", [THOUGHT, DONE])
        self.expect(result, 0, stdout=event(reasoning="Hm", reasoning_content="Hm") + DONE)
        self.assertEqual(
            self.server.requests, [REQUEST.replace(b"reasoning", b"reasoning_content")]
        )

    def test_keep_alives_carry_long_thinking_past_the_timers(self):
        steps = [WAIT, 0.1] * 25 + [THOUGHT] + [WAIT, 0.1] * 25 + [ANSWER, DONE]
        result = self.ask("--first-timeout 2s --idle-timeout 2s --drop-comments", steps)
        self.expect(result, 0, stdout=THOUGHT + ANSWER + DONE)

    def test_silence_before_the_first_token(self):
        result = self.ask("--first-timeout 1s --idle-timeout 1m", [ROLE, HANG])
        self.expect(result, 7, ":3: stalled: no data for 1s before the first token", ROLE)
        self.assertEqual(result.stderr.count(b"\n"), 1)

    def test_silence_after_the_first_token_forwards_all_that_came(self):
        result = self.ask("--idle-timeout 200ms --no-fail", [0.5, THOUGHT + b"data: {", HANG])
        self.expect(result, 7, "no data for 0.2s after the first token", THOUGHT + b"data: {")

    def test_keep_alives_and_empty_deltas_for_ever(self):
        result = self.ask(
            "--watchdog --token-timeout 500ms", [WAIT, event(content=""), 0.05] * 1000
        )
        self.expect(result, 7, "stalled: no token for 0.5s")

    def test_silence_after_the_end_only_ends_the_wait(self):
        for end in (event("stop"), DONE, DONE.strip()):
            self.expect(
                self.ask("--idle-timeout 100ms", [ANSWER, end, HANG]), 0, stdout=ANSWER + end
            )
        whole = body(content="4").strip()
        self.expect(self.ask("--first-timeout 1s", [whole, HANG]), 0, stdout=whole)

    def test_a_whole_http_message_is_not_held(self):
        def message(text):
            return b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(text), text)

        with start("-d") as process:
            process.stdin.write(message(body(reasoning="a").strip()))
            wanted = message(body(reasoning="a", reasoning_content="a").strip())
            self.assertEqual(read_until(process.stdout, b"}]}"), wanted)
            process.communicate(timeout=PATIENCE)

    def test_a_cut_connection(self):
        self.expect(
            self.ask("", [ANSWER, CUT]), 6, "incomplete: curl exited with status 18", ANSWER
        )

    def test_429_and_then_success_leaves_no_trace(self):
        for curl, error in (([], b'{"error":{"code":429}}'), (["-i"], b"Slow down")):
            result = self.ask("--retries 2", [429, error], REPLY, curl=curl)
            self.expect(result, 0, "trying again (2/3)")
            self.assertEqual(result.stdout.split(b"\r\n\r\n")[-1], b"".join(REPLY))
            self.assertNotIn(b"429 ", result.stdout)
            self.assertEqual(self.server.requests, [REQUEST] * 2)

    def test_402_is_not_tried_again(self):
        error = b'{"error":{"code":402,"message":"Pay up"}}'
        self.expect(self.ask("--retries 2", [402, error], REPLY), 5, "(402): Pay up", error)
        self.assertEqual(len(self.server.requests), 1)

    def test_answer_text_is_never_repeated(self):
        for form in ("wire", "json", "text", "events"):
            result = self.ask(
                f"--retries 2 -f {form}", [ANSWER, error_event(message="boom")], REPLY
            )
            self.expect(result, 5, "upstream error: boom")
            self.assertEqual((len(self.server.requests), result.stdout.count(b"4")), (1, 1))

    def test_a_retry_leaves_no_half_event(self):
        result = self.ask("--retries 1", [WAIT, ROLE, THOUGHT[:30], CUT], REPLY)
        self.expect(result, 0, "trying again (2/2)", b"".join(REPLY))

    def test_the_last_try_is_forwarded(self):
        result = self.ask("--retries 1 --first-timeout 1s", [WAIT, HANG], [error_event(code=503)])
        self.expect(result, 5, "stalled", error_event(code=503))

    def test_reasoning_bars_a_retry_only_on_the_wire(self):
        failing = [event(reasoning="lost"), error_event(message="boom"), DONE]
        self.expect(self.ask("--retries 1", failing, REPLY), 5, "boom", b"".join(failing))
        events = self.ask("--retries 1 -f events", failing, REPLY)
        self.expect(events, 0, "boom")
        self.assertEqual(
            [line[7:] for line in events.stdout.split(b"\n") if line.startswith(b"event")],
            [b"reasoning_delta", b"reconnecting", b"reasoning_delta", b"text_delta", b"done"],
        )
        whole = json.loads(self.ask("--retries 1 -f json", failing, REPLY).stdout)
        self.assertEqual(whole["choices"][0]["message"]["reasoning"], "Hm")
        summary = json.loads(self.ask("--retries 1 -f summary", failing, REPLY).stdout)
        self.assertEqual((summary["verdict"], summary["reasoning_bytes"]), ("ok", 2))
        self.assertLessEqual(summary["first_byte_ms"], summary["first_content_ms"])

    def test_heartbeats_suit_the_form(self):
        for options, first, beat in (
            ("", body(), body() + b"\n"),
            ("", THOUGHT, THOUGHT + b": keep-alive\n"),
            ("-f events", b"", b"event: heartbeat\ndata: {}\n\n"),
        ):
            with start("--heartbeat", "20ms", *options.split()) as process:
                process.stdin.write(first + b"da")
                read_until(process.stdout, beat)
                process.communicate(DONE[2:], PATIENCE)

    def test_before_the_form_is_known_heartbeats_go_by_the_request(self):
        unstreamed = REQUEST.replace(b"true", b"false")
        for request, reply, beat in (
            (REQUEST, ANSWER + DONE, b": keep-alive\n"),
            (unstreamed, body(content="4"), b"\n"),
        ):
            head = b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nA: b\r\n\r\n"
            self.write("reply", head + reply)
            slow = [
                "--heartbeat",
                "20ms",
                "-x",
                "sh",
                "-c",
                "cat > /dev/null; sleep 0.3; cat reply",
            ]
            self.assertRegex(run(*slow, stdin=request).stdout, rb"\A(%s)+[d{]" % beat)
            self.assertEqual(run(*slow).stdout, head + reply)

    def test_heartbeats_pass_what_is_held_for_a_retry(self):
        result = self.ask("--retries 1 --heartbeat 50ms", [ROLE, CUT], REPLY)
        self.assertRegex(result.stdout, rb"\A(: keep-alive\n)+data")
        self.assertEqual(result.stdout.count(ROLE), 1)

    def test_a_slow_reader_is_no_stall(self):
        stream = self.write("stream", THOUGHT * 50000 + ANSWER + DONE)
        with start(
            "--idle-timeout", "1s", "--exec", "cat", stream, stdin=subprocess.DEVNULL
        ) as process:
            threading.Event().wait(1.5)
            self.assertEqual(process.communicate(timeout=PATIENCE), (stream.read_bytes(), b""))

    def lockstep(self, stream):
        """Sends each event only once the one before has come out of curl and the filter."""
        events = [text + b"\n\n" for text in stream.split(b"\n\n") if text]
        arrived = threading.Semaphore(0)
        steps = [
            step
            for text in events
            for step in (text, lambda _: None if arrived.acquire(timeout=PATIENCE) else CUT)
        ]
        with subprocess.Popen(
            Server(self, steps).curl(), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
        ) as curl, start("--duplicate", stdin=curl.stdout) as process:
            for text in events:
                received = read_until(process.stdout, b"\n\n")
                if text != DONE:
                    sent, got = (
                        json.loads(data[6:])["choices"][0]["delta"] for data in (text, received)
                    )
                    self.assertEqual(
                        (got.get("reasoning"), got.get("reasoning_content")),
                        (sent.get("reasoning"),) * 2,
                    )
                arrived.release()
            self.assertEqual((process.wait(PATIENCE), curl.wait(PATIENCE)), (0, 0))

    def test_each_event_arrives_before_the_next_is_sent(self):
        self.lockstep(b"".join(REPLY))

    @unittest.skipUnless(RECORDINGS.is_dir(), "no recordings")
    def test_each_recorded_event_arrives_before_the_next_is_sent(self):
        self.lockstep((RECORDINGS / "streams/ollama-v1-reasoning.sse").read_bytes())

    def test_a_folder_of_requests_guards_a_server(self):
        for name in "ab":
            self.write(f"requests/{name}.json", b'{"messages":[{"content":"%s"}]}' % name.encode())
        self.write("requests/README", b"Two requests.\n")

        def echo(request):
            return body(reasoning=json.loads(request)["messages"][0]["content"], content="4")

        options = ["-d", "requests", "-o", "golden"]
        sound, broken = Server(self, [echo]), Server(self, [body(content="4")])
        self.expect(run(*options, "--exec", *sound.curl()), 0, "2 changed, 0 unchanged, 1 skipped")
        self.expect(run(*options, "--check", "--exec", *sound.curl()), 0, "2 unchanged", b"")
        result = run(*options, "--check", "--exec", *broken.curl())
        self.expect(result, 1, "2 changed")
        self.assertIn(
            b'golden/b.json:1: differs\n  - {"choices":[{"message":{"reasoning":"b"', result.stdout
        )
