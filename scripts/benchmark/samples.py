"""Traffic to time: made up here, or read from a folder of recordings."""

import base64
import json
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

WORDS = (
    "the user asks for a sum so I should check each step and then answer it in one line "
    "wait maybe not because carrying changes that result"
).split()
CJK_WORDS = "用户 询问 一个 加法 所以 我 应该 检查 每一步 然后 回答 考え 結果 です ， 。 🙂".split()
LONGEST_STREAM = 100  # events; real streams are mostly short, and long ones flatter the memo


@dataclass(frozen=True)
class Style:
    """How a made-up server writes."""

    field: str = "reasoning"
    words: tuple[str, ...] = tuple(WORDS)
    events: tuple[int, int] = (10, LONGEST_STREAM)
    spaced: bool = False
    line_end: str = "\n"
    logprobs: bool = False
    tools: bool = False


class Maker:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def token(self, style: Style) -> str:
        word = self.random.choice(style.words)
        return self.random.choices([" " + word, word, ",", ".\n\n", ' "'], [14, 3, 2, 1, 1])[0]

    def text(self, tokens: int) -> str:
        return "".join(self.token(Style()) for _ in range(tokens))

    def identity(self, kind: str) -> Json:
        return {
            "id": f"chatcmpl-{self.random.getrandbits(128):032x}",
            "object": kind,
            "created": self.random.randrange(1700000000, 1800000000),
            "model": "example-32b",
            "system_fingerprint": "fp_5050236cbd",
        }

    def usage(self) -> Json:
        prompt, completion = self.random.randrange(2000), self.random.randrange(2000)
        return {
            "prompt_tokens": prompt,
            "completion_tokens": completion,
            "total_tokens": prompt + completion,
        }

    def deltas(self, style: Style) -> list[Json]:
        count = self.random.randint(*style.events)
        thoughts = [self.token(style) for _ in range(count * 2 // 3 if style.field else 0)]
        answer = [self.token(style) for _ in range(count - len(thoughts))]
        deltas: list[Json] = [{"role": "assistant", "content": ""}]
        if style.field == "tags":
            deltas += [{"content": text} for text in ["<think>", *thoughts, "</think>"]]
        elif style.field == "parts":
            deltas += [
                {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": text}]}]}
                for text in thoughts
            ]
        else:
            deltas += [{"content": None, style.field: text} for text in thoughts]
        if not style.tools:
            return deltas + [{"content": text} for text in answer]
        call = {
            "index": 0,
            "id": f"call_{self.random.getrandbits(64):x}",
            "type": "function",
            "function": {"name": "search", "arguments": ""},
        }
        return (
            deltas
            + [{"tool_calls": [call]}]
            + [{"tool_calls": [{"index": 0, "function": {"arguments": text}}]} for text in answer]
        )

    def logprobs(self, style: Style) -> Json:
        def entry() -> Json:
            token = self.token(style)
            return {"token": token, "logprob": -self.random.random(), "bytes": list(token.encode())}

        return {"content": [{**entry(), "top_logprobs": [entry(), entry()]}]}

    def stream(self, style: Style) -> bytes:
        head = self.identity("chat.completion.chunk")
        chunks: list[Json] = [
            {
                **head,
                "choices": [
                    {
                        "index": 0,
                        "delta": delta,
                        "finish_reason": None,
                        "logprobs": self.logprobs(style) if style.logprobs else None,
                    }
                ],
            }
            for delta in self.deltas(style)
        ]
        chunks.append(
            {
                **head,
                "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}],
                "usage": self.usage(),
            }
        )
        data = [dumps(chunk, style.spaced) for chunk in chunks] + ["[DONE]"]
        return "".join(f"data: {line}{style.line_end * 2}" for line in data).encode()

    def assistant(self, field: str) -> Json:
        message: Json = {
            "role": "assistant",
            "content": self.text(self.random.randrange(60)),
            field: self.text(self.random.randrange(1, 120)),
        }
        if self.random.random() < 0.3:
            message["tool_calls"] = [
                {
                    "id": "call_1",
                    "type": "function",
                    "function": {
                        "name": "search",
                        "arguments": json.dumps({"query": self.text(4)}),
                    },
                }
            ]
        return message

    def response(self) -> bytes:
        message = self.assistant(self.random.choice(["reasoning", "reasoning_content"]))
        return line(
            {
                **self.identity("chat.completion"),
                "usage": self.usage(),
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            }
        )

    def request(self, image_size: int = 0) -> bytes:
        turns: list[Json] = []
        for _ in range(self.random.randint(1, 4)):
            content: Any = self.text(self.random.randrange(5, 40))
            if image_size:
                image = base64.b64encode(self.random.randbytes(image_size)).decode()
                content = [
                    {"type": "text", "text": content},
                    {"type": "image_url", "image_url": {"url": "data:image/png;base64," + image}},
                ]
            turns += [{"role": "user", "content": content}, self.assistant("reasoning")]
        return line({"model": "example-32b", "messages": turns, "stream": True})


def dumps(value: Json, spaced: bool = False) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(", ", ": ") if spaced else (",", ":"))


def line(value: Json) -> bytes:
    return dumps(value).encode() + b"\n"


def write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def made_up() -> dict[str, list[bytes]]:
    maker = Maker(1)

    def streams(*styles: Style) -> list[bytes]:
        return [maker.stream(style) for style in styles for _ in range(40)]

    return {
        "thinking streams": streams(Style(), Style("reasoning_content")),
        "plain streams": streams(Style("")),
        "response lines": [maker.response() for _ in range(300)],
        "request lines": [maker.request() for _ in range(300)],
        "tag streams": streams(Style("tags")),
        "Mistral streams": streams(Style("parts")),
        "very short streams": streams(Style(events=(1, 5)), Style("", events=(1, 5))),
        "tool calls": streams(Style(tools=True)),
        "logprobs": streams(Style(logprobs=True)),
        "CJK text": streams(Style(words=tuple(CJK_WORDS))),
        "spaced JSON": streams(Style(spaced=True)),
        "CRLF": streams(Style(line_end="\r\n")),
        "pretty responses": [
            json.dumps(json.loads(maker.response()), indent=2).encode() + b"\n" for _ in range(300)
        ],
        "requests with images": [maker.request(300_000) for _ in range(8)],
    }


def recorded(folder: Path) -> dict[str, list[bytes]]:
    """Healthy recordings; of a long stream, its start and its end."""
    thinking, plain = [], []
    for path in sorted((folder / "streams").glob("*.sse")):
        if "not-chat" in path.name or "error" in path.name or b'"choices"' not in path.read_bytes():
            continue
        events = [
            event
            for event in path.read_bytes().replace(b"\r", b"").split(b"\n\n")
            if event.strip() and b'"cost":"0"' not in event
        ]
        events = events if len(events) <= LONGEST_STREAM else events[:90] + events[-10:]
        if b"[DONE]" not in events[-1]:
            events.append(b"data: [DONE]")
        stream = b"\n\n".join(events) + b"\n\n"
        has_field = any(
            b'"%s"%s"' % (key, colon) in stream
            for colon in (b":", b": ")
            for key in (b"reasoning", b"reasoning_content")
        )
        if has_field:
            thinking.append(stream)
        elif b"think" not in stream and b"reasoning_details" not in stream:
            plain.append(stream)

    def lines(name: str) -> list[bytes]:
        bodies = [json.loads(path.read_bytes()) for path in sorted((folder / name).glob("*.json"))]
        return [line(body) for body in bodies if "error" not in body]

    return {
        "thinking streams": thinking,
        "plain streams": plain,
        "response lines": lines("responses"),
        "request lines": lines("requests"),
    }


def tile(samples: list[bytes], size: int) -> bytes:
    """Samples in random order, so that no stream's shapes are left over from the one before."""
    chooser = random.Random(2)
    pieces, total = [], 0
    while total < size:
        pieces.append(chooser.choice(samples))
        total += len(pieces[-1])
    return b"".join(pieces)
