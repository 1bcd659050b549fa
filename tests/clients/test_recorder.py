"""vcrpy records a cassette, the filter rewrites it, and vcrpy replays it with the server off."""

import gzip
import urllib.request

import vcr
from harness import DONE, Case, body, event, run
from server import Server

REQUEST = b'{"messages":[{"role":"assistant","%s":"It\'s so"}]}'
THOUGHT = 'Zwei und zwei, it\'s "four" ' * 8


def replies(**fields):
    return [
        event(**fields) * 3 + DONE,
        body(content="é").replace(b"\\u00e9", "é".encode()) + body(**fields),
        gzip.compress(body(**fields)),
    ]


def ask(url, spelling):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(url, REQUEST % spelling) as response:
        data = response.read()
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


class Recorder(Case):
    def test_a_rewritten_cassette_replays(self):
        recording = Case()
        url = Server(recording, *([reply] for reply in replies(reasoning=THOUGHT))).url
        with vcr.use_cassette("cassette.yaml"):
            for _ in range(3):
                ask(url, b"reasoning")
        recording.doCleanups()

        self.expect(
            run("--request", "reasoning_content", "-d", "-i", "cassette.yaml"), 0, "1 changed"
        )

        expected = replies(reasoning=THOUGHT, reasoning_content=THOUGHT)
        expected[-1] = gzip.decompress(expected[-1])
        with vcr.use_cassette(
            "cassette.yaml", record_mode="none", match_on=["uri", "raw_body"]
        ) as cassette:
            self.assertEqual([ask(url, b"reasoning_content") for _ in expected], expected)
            self.assertEqual(
                cassette.requests[0].headers["Content-Length"],
                str(len(REQUEST % b"reasoning_content")),
            )
