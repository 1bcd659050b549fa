"""The rules again, on parsed values and whole texts. It shares no code with the product."""

import json
import re

SPELLINGS = ("reasoning", "reasoning_content")
DIALECTS = ("reasoning_text", "thinking", "reasoning_details", "thinking_blocks")
DIALECTS += ("reasoning_opaque", "provider_specific_fields")
TAGS = {f"<{n}>": f"</{n}>" for n in ("think", "thinking", "reasoning", "thought", "seed:think")}
TAGS |= {"[THINK]": "[/THINK]", "◁think▷": "◁/think▷", "<|channel>thought": "<channel|>"}
TAGS |= {"<|channel|>analysis<|message|>": "<|end|>"}
FINAL_CHANNEL = "<|start|>assistant<|channel|>final<|message|>"
DECODER = json.JSONDecoder()


def split(data):
    """Returns the JSON texts of a stream, a log or a body, and the texts around them."""
    text = data.decode()
    start = re.compile(
        r"\{" if text.lstrip("\ufeff \r\n").startswith("{") else r"(?m)(?<=^data: )\{"
    )
    documents, around, at = [], [], 0
    while found := start.search(text, at):
        end = DECODER.raw_decode(text, found.start())[1]
        around.append(text[at : found.start()])
        documents.append(text[found.start() : end])
        at = end
    return documents, around + [text[at:]]


def parse(data):
    return [json.loads(text) for text in split(data)[0]]


def messages(body):
    """Yields the path, direction and choice of each message, and whether it is a delta."""
    for at, message in enumerate(body.get("messages", [])):
        yield ("messages", at), "request", at, False
    for at, choice in enumerate(body.get("choices", [])):
        for key in ("delta", "message"):
            if isinstance(choice.get(key), dict):
                yield ("choices", at, key), "response", choice.get("index", at), key == "delta"
    if isinstance(body.get("done"), bool) and "message" in body:
        yield ("message",), "response", 0, True


def direction_of(data):
    return "request" if any("messages" in body for body in parse(data)) else "response"


def is_whole(body):
    return not any(is_delta for *_, is_delta in messages(body))


def can_judge(bodies):
    """It knows one request or reply, whose fields hold text and whose sources all say the same."""
    found = [(follow(body, m[0]), m[1]) for body in bodies for m in messages(body)]
    if any("body" in body for body in bodies):
        return False  # It does not look for traffic inside traffic.
    if len({side for _, side in found}) != 1 or not all(is_plain(*each) for each in found):
        return False
    return all(len({*fields, *blocks} - {""}) <= 1 for fields, blocks in sources_of(bodies))


def has_mirror(bodies):
    return any(any(fields) and any(blocks) for fields, blocks in sources_of(bodies))


def sources_of(bodies):
    """For each choice or turn, the whole texts of its fields, and those of its parts and tags."""
    for deltas in gather(bodies).values():
        thinking, content = map("".join, zip(*map(content_of, deltas)))
        fields = map("".join, zip(*map(field_texts, deltas)))
        yield list(fields), [thinking, without_block(content)[0]]


def is_plain(message, side):
    if not isinstance(message, dict):
        return False
    content = message.get("content") or ""
    texts = [message.get(key) for key in SPELLINGS + DIALECTS[:2]]
    if isinstance(content, list):
        pieces = [piece for part in content for piece in part.get("thinking", [part])]
        texts += [piece.get("text", 0) if isinstance(piece, dict) else 0 for piece in pieces]
    else:
        texts.append(content)
    is_models = side == "response" or message.get("role") == "assistant" or "<" not in content
    return is_models and all(text is None or is_whole_text(text) for text in texts)


def is_whole_text(text):
    return isinstance(text, str) and not re.search("[\ud800-\udfff]", text)


def follow(value, path):
    for step in path:
        value = value[step]
    return value


def field_texts(message):
    """The text of each source that is a field, in the order in which they are read."""
    texts = [message.get(key) for key in SPELLINGS + DIALECTS[:2]]
    details = message.get("reasoning_details") or []
    details = [entry for entry in details if not entry.get("type", "").endswith("encrypted")]
    texts.append("".join(entry.get("text") or entry.get("summary") or "" for entry in details))
    texts.append("".join(b.get("thinking", "") for b in message.get("thinking_blocks") or []))
    return [text if isinstance(text, str) else "" for text in texts]


def content_of(message):
    """Returns the text of the thinking parts and that of the rest."""
    content = message.get("content") or ""
    if isinstance(content, str):
        return "", content
    thinking = [piece for part in content for piece in part.get("thinking", [])]
    return "".join(p["text"] for p in thinking), "".join(p.get("text", "") for p in content)


def without_block(content):
    blocks = []
    while opening := next(filter(content.lstrip().startswith, TAGS), None):
        block, _, content = content.lstrip().removeprefix(opening).partition(TAGS[opening])
        content = content.removeprefix(FINAL_CHANNEL).lstrip("\r\n")
        blocks.append(block)
    return "".join(blocks).lstrip("\r\n"), content


def gather(bodies):
    """The messages of each choice or turn. Where there are deltas with text, they count."""
    pieces, wholes = {}, {}
    for body in bodies:
        for path, _, choice, is_delta in messages(body):
            if is_delta:
                pieces.setdefault(choice, []).append(follow(body, path))
            else:
                wholes[choice] = [follow(body, path)]
    told = {
        choice: deltas
        for choice, deltas in pieces.items()
        if choice not in wholes or any(any(content_of(d)) for d in deltas)
    }
    return {**wholes, **told}


def meaning(bodies, extract=True):
    """The reasoning and the answer of each choice or turn, whatever the dialect."""
    result = {}
    for choice, deltas in gather(bodies).items():
        sources = [[texts[0] or texts[1], *texts[2:]] for texts in map(field_texts, deltas)]
        fields = next(filter(None, map("".join, zip(*sources))), "")
        thinking, content = map("".join, zip(*map(content_of, deltas)))
        tagged, answer = without_block(content) if extract else ("", content)
        result[choice] = (fields or thinking or tagged, answer)
    return result


def field_total(bodies, key):
    return {
        choice: "".join(delta.get(key) or "" for delta in deltas)
        for choice, deltas in gather(bodies).items()
    }


def rewritten(message, mode, text, is_delta):
    """A message after `duplicate` or a rename."""
    result = dict(message)
    if mode == "duplicate":
        result.update({key: text for key in SPELLINGS if text and not message.get(key)})
        return result
    had_string = any(isinstance(message.get(key), str) for key in SPELLINGS)
    result.pop(SPELLINGS[mode == "reasoning"], None)
    if text:
        result[mode] = message.get(mode) or text
    elif is_delta and content_of(message)[1]:
        if result.get(mode) == "":
            del result[mode]
    elif had_string:
        result[mode] = ""
    return result


def expected(bodies, direction, mode):
    """The bodies of one stream or request after `duplicate` or a rename."""
    bodies = json.loads(json.dumps(bodies))
    drawn = {}
    for body in bodies:
        for path, side, choice, is_delta in messages(body):
            message = follow(body, path)
            texts = field_texts(message)[: drawn.get(choice, 5) + 1 if is_delta else None]
            text = next(filter(None, texts), "")
            if text and is_delta:
                drawn[choice] = max(texts.index(text), 1)
            if side == direction:
                follow(body, path[:-1])[path[-1]] = rewritten(message, mode, text, is_delta)
    return bodies


def children(text, at):
    """Yields the key or index, start, value start and end of each child of a container."""
    is_object, count = text[at] == "{", 0
    skip = re.compile(r"[\s,:]*").match
    at = skip(text, at + 1).end()
    while text[at] not in "]}":
        start, key = at, count
        if is_object:
            key, at = DECODER.raw_decode(text, at)
            at = skip(text, at).end()
        end = DECODER.raw_decode(text, at)[1]
        yield key, start, at, end
        at, count = skip(text, end).end(), count + 1


def untouchable(text, changeable):
    """A body's bytes outside its messages, and those of their members that no mode may change."""
    pieces, at = [], 0
    spans = []
    for path, *_ in messages(json.loads(text)):
        start, end = 0, len(text)
        for step in path:
            start, end = next(c[2:] for c in children(text, start) if c[0] == step)
        spans.append((start, end))
    for start, end in sorted(spans):
        pieces.append(text[at:start])
        pieces += [text[c[1] : c[3]] for c in children(text, start) if c[0] not in changeable]
        at = end
    return pieces + [text[at:]]
