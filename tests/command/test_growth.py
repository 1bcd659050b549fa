"""Hostile sizes, under caps on memory and CPU time that a linear cost stays well within."""

import base64
import gzip
import os
import resource
import subprocess
import unittest

from harness import BINARY, DONE, SANITIZED, Case, body, compact, event, run

COUNT = int(os.environ.get("GROWTH_COUNT", 20_000))


def chunk(delta, choices=b""):
    return b'data: {"choices":[%s{"delta":{%s}}]}\n\n' % (choices, delta) + DONE


def numbered(pattern, count):
    return b"".join(pattern % number for number in range(count))


# For each kind of input: how to make one of a given size, and its status.
INPUTS = {
    "data lines in one event": (
        lambda n: b'data: {"choices":[\n'
        + b'data: {"delta":{"reasoning":"a"}},\n' * n
        + b"data: {}]}\n\n"
        + DONE,
        0,
    ),
    "messages": (
        lambda n: b'{"messages":['
        + b'{"role":"assistant","reasoning":"a"},' * n
        + b"{}]}"
        + body(),
        0,
    ),
    "choices": (
        lambda n: chunk(b"", numbered(b'{"index":%d,"delta":{"reasoning":"a","content":"<"}},', n)),
        0,
    ),
    "choices, one an event": (
        lambda n: b"".join(
            b'data: {"model":"m%d","choices":[{"index":%d,"delta":{}}]}\n\n' % (i, i)
            for i in range(n)
        )
        + DONE,
        0,
    ),
    "tool calls": (
        lambda n: chunk(
            b'"tool_calls":[' + numbered(b'{"id":"%d","function":{"name":"f"}},', n) + b"{}]"
        ),
        0,
    ),
    "repeated keys": (
        lambda n: chunk(b'"reasoning":"a","reasoning_content":"","content":"<",' * n + b'"x":1'),
        0,
    ),
    "distinct keys": (lambda n: chunk(numbered(b'"k%d":1,', n) + b'"x":1'), 0),
    "parts": (
        lambda n: chunk(
            b'"content":['
            + b'{"type":"text","text":" "},{"type":"thinking","thinking":[]},' * n
            + b"{}]"
        ),
        0,
    ),
    "whitespace before a tag": (
        lambda n: event(content=" " * 10) * n + event(content="<think>a") + DONE,
        0,
    ),
    "whitespace held beside a field that takes no text": (
        lambda n: event(content=" " * 50, reasoning_content={}) * n + DONE,
        0,
    ),
    "a mirror": (
        lambda n: event(reasoning="a b") * n + event(content="<think>" + "ab" * n + "c") + DONE,
        0,
    ),
    "spellings that nearly agree": (
        lambda n: body(reasoning="a" * 10 * n + "b", reasoning_content="a" * 20 * n + "b"),
        0,
    ),
    "broken lines": (lambda n: b'{"a":"cut\n{"a":[\n{bad}\n' * n + body(), 4),
    "broken lines that nest": (
        lambda n: (b'{"a":[\n' * 1000 + b"}]\n" + b"1,\n" * 1000 + b'"\n') * (n // 500) + body(),
        4,
    ),
    "broken events": (lambda n: b'data: {"a":[\n\n' * n + event() + DONE, 4),
    "distinct errors": (lambda n: numbered(b'data: {"error":"%d"}\n\n', n), 5),
    "deep nesting": (lambda n: b"[" * 10 * n + b"]" * 10 * n + b"\n" + body(), 4),
    "bodies in a cassette": (
        lambda n: b"---\n" + b"- body: '%s'\n" % body(reasoning="a").strip() * (n // 4),
        0,
    ),
    "bodies under one key": (
        lambda n: b'{"headers":{"Content-Length":1},'
        + b'"body":%s,' % body(reasoning="a") * (n // 4)
        + b'"x":1}',
        0,
    ),
}
OPTIONS = [
    "-e --request parts --response reasoning_content",
    "--request tags --response 1*=off --response tags",
    "-f json",
    "-f events",
    "-f summary",
]


def capped(megabytes, seconds):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)

    return cap


@unittest.skipIf(SANITIZED, "sanitizers reserve more memory than the caps allow")
class Growth(Case):
    def test_at_the_usual_size_and_at_ten_times_it(self):
        for name, (make, status) in INPUTS.items():
            for scale in (1, 10):
                data = make(scale * COUNT)
                for options in OPTIONS:
                    with self.subTest(name, scale=scale, options=options):
                        result = run(
                            *options.split(),
                            stdin=data,
                            stdout=subprocess.DEVNULL,
                            preexec_fn=capped(128 * scale, 3 * scale),
                        )
                        self.assertEqual(result.returncode, status, result.stderr)
                        self.assertLess(len(result.stderr), 2000)

    def test_one_huge_line_in_small_reads(self):
        for scale in (1, 10):
            for data in (
                body(reasoning="a" * scale * 100 * COUNT),
                event(reasoning="a" * scale * 100 * COUNT) + DONE,
            ):
                with subprocess.Popen(
                    ["dd", f"if={self.write('in', data)}", "bs=100", "status=none"],
                    stdout=subprocess.PIPE,
                ) as source:
                    self.expect(
                        run(
                            "-d",
                            stdin=source.stdout,
                            stdout=subprocess.DEVNULL,
                            preexec_fn=capped(128 * scale, 3 * scale),
                        ),
                        0,
                    )

    def test_a_huge_index_allocates_nothing(self):
        data = chunk(
            b'"tool_calls":[{"index":4000000000}]', b'{"index":1%s,"delta":{}},' % (b"0" * 30)
        )
        for options in OPTIONS:
            self.expect(run(*options.split(), stdin=data, preexec_fn=capped(32, 3)), 0)

    def test_past_the_limit_bytes_pass_in_bounded_memory(self):
        huge = b"a" * 50_000_000
        for data in (
            b'{"a":"%s"}\n' % huge,
            b"data: %s\n\n" % huge,
            b"data: {\n" + b"data: 1,\n" * 5_000_000,
            b"---\na: " + huge,
            b"HTTP/2 200\r\na: " + huge,
        ):
            result = run("-d", "--max-size", "1MiB", stdin=data, preexec_fn=capped(32, 10))
            self.expect(result, 4, "larger than --max-size (1048576 bytes) passed unchanged")
            self.assertTrue(result.stdout == data)

    def test_a_gzip_bomb_is_refused(self):
        bomb = base64.b64encode(gzip.compress(b" " * 10_000_000) * 50)
        result = run(
            "-d", "--max-size", "1MiB", stdin=b'{"body":"%s"}' % bomb, preexec_fn=capped(32, 3)
        )
        self.expect(result, 4, "inflates past --max-size")

    def test_a_cassettes_bodies_share_the_limit(self):
        piece = base64.b64encode(gzip.compress(body(reasoning="a") + b" " * 400_000)).decode()
        data = compact({"body": [piece] * 6})
        self.expect(run("-d", "--max-size", "1MiB", stdin=data), 4, "inflates past --max-size")

    def test_where_memory_runs_out_the_input_passes_and_the_run_goes_on(self):
        piece = base64.b64encode(gzip.compress(b"[" + b" " * 100_000_000, 1)).decode()
        files = {
            "a.json": b"[" + b"1," * 4_000_000 + b"1]\n",
            "b.yaml": b"interactions:\n" + b"- body: a\n" * 2_000_000,
            "c.json": compact({"body": [piece] * 2}),
            "d.json": b'{"a":"%s"}\n' % (b"a" * 150_000_000),
        }
        for name, data in {**files, "e.json": body(reasoning="a", content="4")}.items():
            self.write(f"in/{name}", data)
        # Threads share the cap, so with more than one it is chance which file meets it.
        result = run("-d", "-j1", "in", preexec_fn=capped(100, 20))
        self.expect(result, 4, "memory")
        for name in files:
            self.assertRegex(result.stderr.decode(), rf"in/{name}:\d+: .*memory")
        last = body(reasoning="a", reasoning_content="a", content="4")
        self.assertTrue(result.stdout == b"".join(files.values()) + last)

    def test_a_long_stream_needs_no_more_memory(self):
        line = event(reasoning="a" * 100).strip().decode()
        for form in ("wire", "text", "events", "summary"):
            script = f'yes "$1" | head -n 500000 | (ulimit -v 32768; "$0" -dqf {form} >/dev/null)'
            self.assertEqual(subprocess.run(["sh", "-c", script, BINARY, line]).returncode, 6)
