"""Commands that misbehave."""

import os
import signal
from pathlib import Path

from harness import DONE, PATIENCE, Case, body, compact, event, run, start, wait_until

LARGE = compact({"messages": [{"content": "x" * 5_000_000}]})
STUBBORN = "trap '' TERM; sleep 600 & echo $$ $! > new; mv new pids; wait"


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ")[1][0] != "Z"
    except OSError:
        return False


class Exec(Case):
    def expect_gone(self):
        pids = Path("pids").read_text().split()
        self.assertEqual(len(pids), 2)
        wait_until(lambda: not any(map(is_running, pids)))

    def test_one_that_cannot_start_shows_no_argument(self):
        for command in (["no-such-command", "-H", "secret"], ["curl -H secret"]):
            result = run("--exec", *command)
            self.expect(result, 3, "cannot start")
            self.assertNotIn(b"secret", result.stderr)

    def test_one_that_exits_early(self):
        result = run("--exec", "sh", "-c", "exit 9 # secret", stdin=LARGE)
        self.expect(result, 6, "sh exited with status 9")
        self.assertNotIn(b"secret", result.stderr)

    def test_one_that_is_killed(self):
        self.expect(run("-x", "sh", "-c", "kill -9 $$"), 6, "sh was ended by signal 9")

    def test_one_that_never_reads(self):
        self.write("request", LARGE)
        result = run("request", "--exec", "echo", "data: [DONE]")
        self.expect(result, 0, "did not read all of the request", b"data: [DONE]\n")

    def test_it_starts_and_ends_though_stdin_stays_open(self):
        with start("-dx", "printf", DONE.decode()) as process:
            self.assertEqual((process.wait(PATIENCE), process.stdout.read()), (0, DONE))

    def test_timers_run_though_stdin_stays_open_after_the_request(self):
        with start("--first-timeout", "100ms", "--exec", "sleep", "600") as process:
            process.stdin.write(b'{"messages":[{}]}\n')
            self.assertEqual(process.wait(PATIENCE), 7)

    def test_a_large_request_and_reply_do_not_block_each_other(self):
        self.expect(run("--exec", "cat", stdin=LARGE), 0, stdout=LARGE)

    def test_its_words_are_its_own(self):
        text = body(content="$(x) `y`").decode()
        self.expect(
            run("--exec", "sh", "-c", 'printf %s "$3"', "sh", "-d", "--help", text),
            0,
            stdout=text.encode(),
        )

    def test_one_that_ignores_sigterm_is_killed_with_its_children(self):
        result = run("--first-timeout", "1s", "--exec", "sh", "-c", STUBBORN)
        self.expect(result, 7, "sh ignored SIGTERM and was killed")
        self.expect_gone()

    def test_what_it_leaves_running_is_ended(self):
        result = run("--exec", "sh", "-c", "sleep 600 & echo $$ $! > pids; echo 'data: [DONE]'")
        self.expect(result, 0)
        self.expect_gone()

    def test_its_output_is_read_to_the_end(self):
        result = run("-x", "sh", "-c", "(sleep 1.5; echo 'data: [DONE]') & echo : wait")
        self.expect(result, 0, stdout=b": wait\ndata: [DONE]\n")

    def test_its_name_may_follow_the_x(self):
        self.write("reply", body(reasoning="a"))
        self.expect(run("-xcat", "reply"), 0, stdout=body(reasoning="a"))
        self.expect(run("-dxcat", "reply"), 0, stdout=body(reasoning="a", reasoning_content="a"))

    def test_its_complaints_get_lines_of_their_own(self):
        self.write("reply", event(reasoning="Hm"))
        result = run("-f", "text", "-x", "sh", "-c", "cat reply; sleep 0.3; printf 'oh no' >&2")
        self.expect(result, 6, "Hm\noh no\nreasoning-alias: ")

    def test_a_signal_ends_it_too(self):
        with start("--exec", "sh", "-c", STUBBORN) as process:
            wait_until(Path("pids").exists)
            process.terminate()
            self.assertEqual(process.wait(PATIENCE), -signal.SIGTERM)
        self.expect_gone()

    def test_a_closed_stdout_ends_it_too(self):
        reader, writer = os.pipe()
        os.close(reader)
        result = run(
            "--exec", "sh", "-c", "sleep 600 & echo $$ $! > pids; echo : hi; wait", stdout=writer
        )
        os.close(writer)
        self.expect(result, -signal.SIGPIPE)
        self.expect_gone()
