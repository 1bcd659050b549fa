"""Real traffic, in each mode, against the oracle."""

import base64
import gzip
import json
import unittest

import yaml
from against_oracle import AgainstOracle
from harness import RECORDINGS, Case, run


@unittest.skipUnless(RECORDINGS.is_dir(), "no recordings")
class Recordings(AgainstOracle, Case):
    def paths(self):
        folders = ("streams", "responses", "requests", "lines")
        return [path for folder in folders for path in sorted((RECORDINGS / folder).iterdir())]


def decoded(stored):
    """A cassette's string as the bytes that were sent, unpacked."""
    if isinstance(stored, str) and stored.startswith('["'):
        stored = b"".join(map(base64.b64decode, json.loads(stored)))
    data = stored if isinstance(stored, bytes) else stored.encode()
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


class CassetteLoader(yaml.SafeLoader):
    """Also reads Ruby's tag for base64."""


CassetteLoader.add_constructor("!binary", yaml.SafeLoader.construct_yaml_binary)


@unittest.skipUnless(RECORDINGS.is_dir(), "no recordings")
class Cassettes(Case):
    def compare(self, old, new, options, key=""):
        """Walks both, and returns how many bodies and lengths differ."""
        if key in ("body", "text") and isinstance(old, (str, bytes)) or key == "string":
            self.assertEqual(decoded(new), run(*options, stdin=decoded(old)).stdout)
        elif key == "body" and "string" not in old:

            def unwrapped(value):
                items = value if isinstance(value, list) else [value]
                return json.dumps([item.get("__data__", item) for item in items]).encode()

            self.assertEqual(
                json.loads(unwrapped(new)), json.loads(run(*options, stdin=unwrapped(old)).stdout)
            )
        elif isinstance(old, dict):
            self.assertEqual(list(new), list(old))
            return sum(self.compare(old[name], new[name], options, name) for name in old)
        elif isinstance(old, list):
            self.assertEqual(len(new), len(old))
            return sum(self.compare(*pair, options, key) for pair in zip(old, new))
        elif key.lower() not in ("content-length", "content_length"):
            self.assertEqual(new, old)
        return int(old != new)

    def test_each_body_is_what_it_would_be_alone(self):
        changes = 0
        for path in sorted((RECORDINGS / "cassettes").iterdir()):
            for options in (
                ["-d"],
                ["-e", "--response", "reasoning_content"],
                ["--response", "strip"],
            ):
                with self.subTest(path.name, options=options):
                    result = run(*options, path)
                    self.expect(result, 0)
                    old, new = (
                        yaml.load(data, CassetteLoader)
                        if path.suffix == ".yaml"
                        else json.loads(data)
                        for data in (path.read_bytes(), result.stdout)
                    )
                    changes += self.compare(old, new, options)
                    self.assertEqual(run(*options, stdin=result.stdout).stdout, result.stdout)
                    lost = set(path.read_bytes().splitlines()) - set(result.stdout.splitlines())
                    for line in lost:
                        self.assertRegex(
                            line, rb"reasoning|<think>|^ *(eyJ|- '\d+'$|\],?$|\"tool_calls\")"
                        )
        self.assertGreater(changes, 0)
