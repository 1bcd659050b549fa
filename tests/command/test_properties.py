"""Two promises, on seeded input and in every mode: nothing is lost, and nothing else is touched."""

import base64
import gzip
import json
import random
import re
from pathlib import Path

import oracle
import yaml
from harness import Case, run
from traffic import FIELDS, SOURCES, Reply

SEEDS = range(400)
MODES = [
    "",
    "-d --request reasoning",
    "--response reasoning --request reasoning_content+fill-all",
    "--response reasoning_content --request parts",
    "--response tags --request tags",
    "--response thinking --request thinking+fill-all",
]
REMOVING = [
    "--response strip --request strip",
    "--response reasoning+only --request reasoning+only",
    "--response thinking+only --request thinking+only",
]


def words(text):
    return set(re.findall("[\u4e00-\u9fff]", text))


def words_in(value):
    return words(json.dumps(value, ensure_ascii=False))


class NothingIsLost(Case):
    def setUp(self):
        super().setUp()
        self.replies = {}
        for seed in SEEDS:
            for form in ("request", "body", "stream"):
                reply = self.replies[f"{form}{seed}"] = Reply(seed)
                self.write(f"in/{form}{seed}", getattr(reply, form)())

    def each(self, form):
        """Yields each reply's name, the words that must survive, and the output."""
        for mode in MODES + REMOVING:
            for extract in ("", "-e"):
                options = f"{mode} {extract} -f {form}"
                result = run(*options.split(), "-q", "in", "-o", options)
                self.assertIn(result.returncode, (0, 4))
                for name, reply in self.replies.items():
                    if form == "events" and "request" in name:
                        continue
                    removed = SOURCES if "strip" in mode else FIELDS[2:] if "only" in mode else []
                    removed = set(removed) - set(re.findall(r"\w+", mode))
                    texts = [text for key, text in reply.reasoning.items() if key not in removed]
                    yield words("".join([*texts, reply.answer])), reply, Path(options, name)

    def test_in_the_formats_that_are_json(self):
        for form in ("wire", "json", "events"):
            for wanted, reply, path in self.each(form):
                output = oracle.parse(path.read_bytes())
                self.assertLessEqual(wanted, words_in(output), path)
                if form == "events":
                    said = re.findall(r"text_delta\ndata: (.*)", path.read_text())
                    self.assertEqual(words_in([*map(json.loads, said)]), words(reply.answer), path)

    def test_in_the_text_format(self):
        for name, reply in list(self.replies.items())[:600]:
            if "request" not in name:
                result = run("-f", "text", f"in/{name}")
                self.assertEqual(result.stdout.decode().strip(), reply.answer.strip(), name)
                self.assertEqual(
                    words(result.stderr.decode()), words("".join(reply.reasoning.values())), name
                )

    def test_in_the_summary(self):
        lines = run("-e", "--response", "tags", "-f", "summary", "in").stdout.splitlines()
        self.assertEqual(len(lines), len(self.replies))
        for summary in map(json.loads, lines):
            reply = self.replies[Path(summary["file"]).name]
            self.assertGreaterEqual(summary["content_bytes"], len(reply.answer.encode()))


# Text that looks like traffic, or like the ways in which traffic is stored, and is none.
LOOK_ALIKES = [
    "Open the door please",
    ": a remark\n\nid: 7\n",
    "error: linker cc not found",
    "event: error\ndata: oops\n\n",
    "data: [DONE]\n\n",
    'data: {"reasoning":"a"}\n\n: ping\n\n',
    '{"reasoning":"a","reasoning_content":"b","content":"<think>c</think>"}',
    '{"choices":["a","b"],"messages":["c"]}',
    '{"messages": oops, "reasoning"',
    'Why is "reasoning" not in "choices"?',
    "<think>a</think>",
    "{{ template }}",
    "[1, 2",
    "",
]
KEYS = "body content text response request reasoning reasoning_content message delta string".split()


def other_text(dice):
    text = dice.choice(LOOK_ALIKES)
    packed = dice.choice([text.encode(), gzip.compress(text.encode(), mtime=0)])
    return dice.choice([text, text, base64.b64encode(packed).decode(), packed.hex()])


def other_value(dice, depth):
    kind = dice.randrange(5 if depth > 0 else 2)
    if kind < 2:
        return other_text(dice) if kind or dice.random() < 0.7 else dice.choice([7, None, True])
    if kind == 2:
        return [other_value(dice, depth - 1) for _ in range(dice.randrange(4))]
    return {key: other_value(dice, depth - 1) for key in dice.sample(KEYS, dice.randint(1, 4))}


def other_har(dice):
    def entry():
        text = dice.choice([other_text(dice), '{"error":"Not found"}'])
        headers = [{"name": "Content-Encoding", "value": dice.choice(["br", "gzip", "identity"])}]
        return {
            "request": {"url": "https://example.test/app", "postData": {"text": other_text(dice)}},
            "response": {"headers": headers, "content": {"size": len(text), "text": text}},
        }

    return {"log": {"entries": [entry() for _ in range(3)]}}


class NothingElseIsTouched(Case):
    def test_json_yaml_and_har_without_chat_traffic(self):
        files = {}
        for seed in SEEDS:
            dice = random.Random(seed)
            shared = other_value(dice, 1)
            value = {"shared": shared, "body": other_value(dice, 3), "more": [{"body": shared}]}
            style = dice.choice([None, '"', "|", ">"])
            files[f"{seed}.json"] = json.dumps(value, indent=dice.choice([None, 2])).encode()
            files[f"{seed}.yaml"] = yaml.safe_dump(value, default_style=style).encode()
            files[f"{seed}.har"] = json.dumps(other_har(dice), indent=1).encode()
        for name, data in files.items():
            self.write(f"in/{name}", data)
        for mode in MODES + REMOVING:
            for more in ("", "-e", "--drop-comments"):
                result = run(*f"{mode} {more}".split(), "in")
                self.assertEqual((result.returncode, result.stderr), (0, b""), (mode, more))
                self.assertTrue(result.stdout == b"".join(files[name] for name in sorted(files)))
        # The other formats have nothing to show of such files.
        for form in ("json", "text", "events", "summary"):
            result = run("-f", form, "in/0.json", "in/0.yaml", "in/0.har")
            self.assertEqual(result.stderr.count(b"the input has no chat traffic\n"), 3)
