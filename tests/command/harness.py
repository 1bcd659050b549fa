"""What the tests of the built program share."""

import json
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("REASONING_ALIAS", str(ROOT / "build/reasoning-alias"))
RECORDINGS = Path(os.environ.get("RECORDINGS", ROOT.parent / "shared/recordings"))
SANITIZED = os.environ.get("SANITIZED") == "1"
PATIENCE = 60  # seconds after which a test counts as hung; it is no measure of speed

DONE = b"data: [DONE]\n\n"


def compact(value):
    return json.dumps(value, separators=(",", ":")).encode()


def event(finish=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return b"data: " + compact({"choices": [choice]}) + b"\n\n"


def body(**message):
    return compact({"choices": [{"message": message}]}) + b"\n"


def error_event(**error):
    return b"data: " + compact({"error": error}) + b"\n\n"


def run(*arguments, stdin=b"", **options):
    source = {"input": stdin} if isinstance(stdin, bytes) else {"stdin": stdin}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **source, **options}
    return subprocess.run([BINARY, *map(str, arguments)], timeout=PATIENCE, **options)


def start(*arguments, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([BINARY, *map(str, arguments)], bufsize=0, **{**pipes, **options})


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)


def read_until(stream, wanted):
    seen = b""
    while wanted not in seen:
        piece = os.read(stream if isinstance(stream, int) else stream.fileno(), 65536)
        assert piece, f"{wanted!r} never came after {seen!r}"
        seen += piece
    return seen


class Case(unittest.TestCase):
    """Each test has an empty folder as its working directory."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.mkdtemp()
        self.addCleanup(shutil.rmtree, folder)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder)

    def write(self, name, data):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    def expect(self, result, status, message=None, stdout=None):
        """With no message given, stderr may only have the two usual notes."""
        errors = result.stderr.decode()
        self.assertEqual(result.returncode, status, errors)
        if message is None:
            self.assertRegex(
                errors, r"\A(.*: note: (the reply has no answer|nothing changed).*\n)*\Z"
            )
        else:
            self.assertIn(message, errors)
        if stdout is not None:
            self.assertEqual(result.stdout, stdout)
