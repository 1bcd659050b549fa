"""Seeded traffic. Each word in it is unique, so that an output shows which were lost."""

import itertools
import json
import random

from harness import DONE, compact

FIELDS = (
    "reasoning reasoning_content reasoning_text thinking reasoning_details thinking_blocks".split()
)
SOURCES = FIELDS + ["think", "thought", "parts"]


def text_part(text):
    return {"type": "text", "text": text}


def members(source, text):
    """The members of a message in which one source says this."""
    if source == "reasoning_details":
        return {source: [{"type": "reasoning.text", "text": text}]}
    if source == "thinking_blocks":
        return {source: [{"type": "thinking", "thinking": text}]}
    if source == "parts":
        return {"content": [{"type": "thinking", "thinking": [text_part(text)]}]}
    return {source if source in FIELDS else "content": text}


def merged(first, second):
    """One message with the members of both. Their contents follow each other."""
    result = {**first, **second}
    if "content" in first and "content" in second:
        contents = first["content"], second["content"]
        if any(isinstance(content, list) for content in contents):
            contents = [[text_part(c)] if isinstance(c, str) else c for c in contents]
        result["content"] = contents[0] + contents[1]
    return result


class Reply:
    """Reasoning in one to three sources, and an answer. With `agree`, all sources say the same;
    otherwise they may also overlap, differ or be blank."""

    def __init__(self, seed, agree=False):
        self.dice = random.Random(seed)
        self.numbers = itertools.count()
        shared = self.words()
        sources = self.dice.sample(SOURCES, self.dice.randint(1, 3))
        in_content = [source for source in sources if source not in FIELDS]
        self.reasoning = {
            source: shared if agree else self.dice.choice(self.variants(shared))
            for source in sources
            if source not in in_content[1:]
        }
        self.answer = self.words()
        self.in_step = agree

    def words(self):
        # Each word is one character, so that no cut falls inside it and none is in another.
        count = self.dice.randint(1, 5)
        words = [chr(0x4E00 + next(self.numbers)) for _ in range(count)]
        return "".join(word + self.dice.choice(["", " ", "\n", '"', "<", "🙂"]) for word in words)

    def variants(self, shared):
        more = self.words()
        return [shared, " ".join(shared), shared + more, more + shared, shared[:2], more, " "]

    def texts(self):
        """What each source holds, with its tags if it has any."""
        return {
            source: f"<{source}>{text}</{source}>" if source in ("think", "thought") else text
            for source, text in self.reasoning.items()
        }

    def message(self):
        message = {"role": "assistant"}
        for source, text in self.texts().items():
            message = merged(message, members(source, text))
        return merged(message, {"content": self.answer})

    def cut(self, text):
        ends = [at for at in range(1, len(text)) if self.dice.random() < 0.3]
        return [text[start:end] for start, end in zip([0, *ends], [*ends, None])]

    def deltas(self):
        """Sources that agree do so piece by piece. Others lag or run ahead."""
        pieces = {source: self.cut(text) for source, text in self.texts().items()}
        if self.in_step:
            shared = self.cut(next(iter(self.reasoning.values())))
            for source in pieces:
                pieces[source] = list(shared)
                if source in ("think", "thought"):
                    pieces[source][0] = f"<{source}>" + pieces[source][0]
                    pieces[source][-1] += f"</{source}>"
        deltas = []
        while any(pieces.values()):
            deltas.append({})
            for source, left in pieces.items():
                if left and (self.in_step or self.dice.random() < 0.6):
                    deltas[-1] = merged(deltas[-1], members(source, left.pop(0)))
        return deltas + [{"content": piece} for piece in self.cut(self.answer)]

    def spelt(self, value):
        return json.dumps(value, ensure_ascii=self.dice.random() < 0.5).encode()

    def request(self):
        return self.spelt({"model": "m", "messages": [self.message()]}) + b"\n"

    def body(self):
        return self.spelt({"model": "m", "choices": [{"message": self.message()}]}) + b"\n"

    def stream(self):
        chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in self.deltas()]
        finish = compact({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]})
        events = [*map(self.spelt, chunks), *([finish] if self.dice.random() < 0.5 else [])]
        return b"".join(b"data: %s\n\n" % data for data in events) + DONE
