"""Awkward descriptors, and terminals."""

import json
import os
import pty
import signal
import threading

from harness import DONE, PATIENCE, Case, body, event, read_until, run, start

STREAM = event(reasoning="a") * 20_000 + DONE
DUPLICATED = event(reasoning="a", reasoning_content="a") * 20_000 + DONE


class Descriptors(Case):
    def test_non_blocking_pipes_short_writes_and_interruptions(self):
        (source, to_source), (from_sink, sink) = os.pipe(), os.pipe()
        os.set_blocking(source, False)
        os.set_blocking(sink, False)
        with start("-d", stdin=source, stdout=sink) as process, open(from_sink, "rb", 0) as output:
            os.close(source)
            os.close(sink)
            # The input stays open until the signals are over. A SIGCONT during the exit would
            # cancel the stop that LeakSanitizer then waits for, and it would wait for ever.
            with open(to_source, "wb", 0) as pipe:
                threading.Timer(0.1, pipe.write, [STREAM]).start()
                received = b""
                while len(received) < len(DUPLICATED) and (piece := output.read(5000)):
                    received += piece
                    process.send_signal(signal.SIGSTOP)
                    process.send_signal(signal.SIGCONT)
            received += output.read()
            self.assertEqual(process.wait(PATIENCE), 0)
        self.assertTrue(received == DUPLICATED)

    def test_a_reader_that_leaves_ends_it_silently(self):
        with start("-d", self.write("a.sse", STREAM * 3)) as process:
            process.stdout.read(1)
            process.stdout.close()
            self.assertEqual(
                (process.wait(PATIENCE), process.stderr.read()), (-signal.SIGPIPE, b"")
            )

    def test_a_full_disk_is_reported_even_when_quiet(self):
        with open("/dev/full", "wb") as full:
            self.expect(run("-q", stdin=DONE, stdout=full), 3, "cannot write: No space left")

    def test_only_live_input_has_times(self):
        self.assertIn("longest_gap_ms", json.loads(run("-f", "summary", stdin=body()).stdout))
        self.assertNotIn(
            "longest_gap_ms", json.loads(run("-f", "summary", self.write("a", body())).stdout)
        )


class Terminal(Case):
    def setUp(self):
        super().setUp()
        self.screen, self.terminal = pty.openpty()
        self.addCleanup(os.close, self.screen)
        self.addCleanup(os.close, self.terminal)

    def watch(self, *arguments, **environment):
        return start(
            *arguments,
            stdout=self.terminal,
            stderr=self.terminal,
            env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def test_no_arguments_give_a_short_usage(self):
        self.expect(run(stdin=self.terminal), 2, "Usage: reasoning-alias")

    def test_no_control_character_gets_through(self):
        nasty = "\x1b]0;x\x07\x9b\r\x08\x00"
        with self.watch("-f", "text", NO_COLOR="1") as process:
            process.communicate(
                event(reasoning=nasty)
                + event(content=nasty + "\ud83d")
                + event(content="\ude42", tool_calls=[{"function": {"name": nasty}}])
                + b'data: {"error":"\\u001b]0;y"}'
            )
        shown = read_until(self.screen, b";y").decode()
        self.assertIn("\U0001F642", shown)
        self.assertNotRegex(shown.replace("\r\n", ""), r"\x1b(?!\[[AJK])|[\x00\x07\x08\x9b]")

    def test_no_format_can_steer_it(self):
        message = '{"reasoning":"a\u202eb","content":"\u2066"}'
        reply = '{"model":"m\x9b31m","choices":[{"message":%s}]}' % message
        for form in ("wire", "json", "text", "events", "summary"):
            with self.watch("-f", form) as process:
                process.communicate(reply.encode())
            os.write(self.terminal, b"END")
            shown = read_until(self.screen, b"END").decode()
            self.assertRegex(shown, r"m\\u009b31m|a\\u202eb")
            self.assertNotRegex(shown, "[\x9b\u202e\u2066]")

    def test_a_pipe_gets_the_exact_answer(self):
        self.expect(run("-f", "text", stdin=body(content="a\x1b\r\n")), 0, stdout=b"a\x1b\r\n")

    def test_ctrl_c_takes_the_status_line_away(self):
        with self.watch("-f", "text") as process:
            process.stdin.write(event(reasoning="Hm"))
            self.assertIn(b"\x1b[2mHm\x1b[0m\r\n", read_until(self.screen, b"thinking 0s"))
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(PATIENCE), -signal.SIGINT)
        self.assertTrue(read_until(self.screen, b"\x1b[0m\r\x1b[K").endswith(b"\r\x1b[K"))

    def test_a_long_run_shows_its_progress(self):
        with self.watch("-d", "-o", "out") as process:
            read_until(self.screen, b"0/1 files")
            process.communicate(body(content="4"))
        self.assertIn(b"\r\x1b[Kreasoning-alias: 0 changed", read_until(self.screen, b"failed"))
