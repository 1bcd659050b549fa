"""Each mode and format against the oracle, for any files that each hold one request or reply."""

import json

import oracle
from harness import run

MODES = {
    "response": ["duplicate", "reasoning", "reasoning_content", "tags", "strip"],
    "request": ["reasoning", "reasoning_content", "tags", "parts", "strip"],
}


def stripped(meaning):
    return {
        choice: (thought.lstrip("\r\n").replace("</think >", "</think>"), answer.lstrip("\r\n"))
        for choice, (thought, answer) in meaning.items()
    }


class AgainstOracle:
    """A test case that has this mixed in gives the files, as paths()."""

    def each(self, check, chat_only=False):
        paths = self.paths()
        self.assertTrue(paths)
        for path in paths:
            if not (chat_only and ("not-chat" in path.name or "done-only" in path.name)):
                with self.subTest(path.name):
                    check(path, oracle.direction_of(path.read_bytes()))

    def filtered(self, path, *options):
        result = run(*options, path)
        if "error" in path.name:
            self.expect(result, 5, "upstream error")
        else:
            self.expect(result, 0)
        return result.stdout

    def test_what_has_no_mode_passes(self):
        def check(path, direction):
            other = "response" if direction == "request" else "request"
            self.assertEqual(self.filtered(path), path.read_bytes())
            self.assertEqual(self.filtered(path, f"--{other}", "strip"), path.read_bytes())
            if "not-chat" in path.name:
                self.assertEqual(self.filtered(path, "--response", "strip"), path.read_bytes())

        self.each(check)

    def test_spellings_have_the_right_values(self):
        def check(path, direction):
            for mode in MODES[direction][: -2 if direction == "response" else 2]:
                self.assertEqual(
                    oracle.parse(self.filtered(path, f"--{direction}", mode)),
                    oracle.expected(oracle.parse(path.read_bytes()), direction, mode),
                )

        self.each(check)

    def test_no_other_byte_changes_and_a_second_run_changes_none(self):
        def check(path, direction):
            texts, around = oracle.split(path.read_bytes())
            for mode, extract in ((m, e) for m in MODES[direction] for e in ([], ["-e"])):
                options = [f"--{direction}", mode, *extract]
                result = self.filtered(path, *options)
                self.assertEqual(run(*options, stdin=result).stdout, result, options)
                changeable = oracle.SPELLINGS
                changeable += ("content",) if extract or mode in ("tags", "parts", "strip") else ()
                changeable += oracle.DIALECTS if mode in ("parts", "strip") else ()
                new_texts, new_around = oracle.split(result)
                if len(new_texts) == len(texts) + 1 and mode == "tags":  # the chunk that closes
                    at = next(
                        at
                        for at, text in enumerate(new_texts)
                        if text.endswith('{"content":"</think>\\n\\n"},"finish_reason":null}]}')
                    )
                    del new_texts[at], new_around[at + 1]
                self.assertEqual(new_around, around, options)
                for new, old in zip(new_texts, texts):
                    if new != old:
                        self.assertEqual(
                            oracle.untouchable(new, changeable),
                            oracle.untouchable(old, changeable),
                            options,
                        )

        self.each(check)

    def test_every_dialect_gives_its_reasoning_once(self):
        def check(path, direction):
            meaning = oracle.meaning(oracle.parse(path.read_bytes()))
            result = oracle.parse(self.filtered(path, "-e", f"--{direction}", "reasoning_content"))
            self.assertEqual(oracle.meaning(result, extract=False), meaning)
            self.assertEqual(
                oracle.field_total(result, "reasoning_content"),
                {choice: texts[0] for choice, texts in meaning.items()},
            )
            self.assertFalse(any(oracle.field_total(result, "reasoning").values()))

        self.each(check)

    def test_strip_leaves_only_the_answer(self):
        def check(path, direction):
            meaning = oracle.meaning(oracle.parse(path.read_bytes()))
            result = oracle.parse(self.filtered(path, f"--{direction}", "strip"))
            self.assertEqual(
                oracle.meaning(result, extract=False),
                {choice: ("", texts[1]) for choice, texts in meaning.items()},
            )

        self.each(check)

    def test_tags_and_parts_put_the_reasoning_in_the_content(self):
        def check(path, direction):
            meaning = stripped(oracle.meaning(oracle.parse(path.read_bytes())))
            # A mirror of the fields in another form than the mode's is seen only under -e.
            extract = ["-e"] if oracle.has_mirror(oracle.parse(path.read_bytes())) else []
            for mode in {"tags", "parts"} & set(MODES[direction]):
                result = oracle.parse(self.filtered(path, f"--{direction}", mode, *extract))
                for document in result:
                    for place, *_ in oracle.messages(document):
                        message = oracle.follow(document, place)
                        self.assertFalse(set(oracle.SPELLINGS) & set(message))
                        for key in oracle.DIALECTS:
                            message.pop(key, None)
                self.assertEqual(stripped(oracle.meaning(result)), meaning)

        self.each(check)

    def test_formats_add_up_to_the_same(self):
        def check(path, direction):
            meaning = oracle.meaning(oracle.parse(path.read_bytes()))
            self.assertEqual(
                oracle.meaning(oracle.parse(self.filtered(path, "-f", "json"))), meaning
            )
            summary = json.loads(
                self.filtered(path, "-f", "summary", "-e", f"--{direction}", "reasoning")
            )
            self.assertEqual(
                summary["reasoning_bytes"], sum(len(t[0].encode()) for t in meaning.values())
            )
            if direction == "response" and len(meaning) == 1 and "refusal" not in path.name:
                thought, answer = meaning[0]
                events = oracle.parse(self.filtered(path, "-f", "events"))
                self.assertEqual("".join(e.get("content", "") for e in events), thought + answer)
                text = run("-f", "text", path)
                self.assertEqual(text.stdout.decode().rstrip("\n"), answer.rstrip("\n"))
                self.assertTrue(text.stderr.decode().startswith(thought))

        self.each(check, chat_only=True)
