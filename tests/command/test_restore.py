"""--restore gives each tool-call turn its own reasoning back, and no other's."""

import json

from harness import DONE, Case, compact, event
from listener import CHAT, QUESTION, Listener, chat, message as http_request
from server import HANG, Server

SIGNATURE = {"google": {"thought_signature": "c2ln"}}
DETAILS = [
    {"type": "reasoning.text", "text": "Hm.", "signature": "c2ln", "index": 0},
    {"type": "reasoning.encrypted", "data": "ZGF0YQ==", "index": 1},
]
BLOCKS = [{"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}]


def call(id="call_0", name="read", arguments='{"path":"é","lines":[1,2]}', **more):
    return {
        "id": id,
        "type": "function",
        "function": {"name": name, "arguments": arguments},
        **more,
    }


def turn(*calls, **fields):
    return {"role": "assistant", "content": None, "tool_calls": list(calls or [call()]), **fields}


def user(content):
    return {"role": "user", "content": content}


def whole(message):
    return [compact({"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]})]


def streamed(message):
    """Its reasoning_content comes a character at a time."""
    calls = [{"index": i, **each} for i, each in enumerate(message["tool_calls"])]
    thoughts = [event(reasoning_content=c) for c in message.get("reasoning_content", "")]
    return [*thoughts, event(tool_calls=calls), event("tool_calls"), DONE]


class Strict:
    """A reply for Server: its next turn if the earlier ones came back as it sent them, else 400."""

    def __init__(self, test, turns, form):
        self.turns, self.form, self.server = turns, form, Server(test, self)

    def __iter__(self):
        messages = json.loads(self.server.requests[-1])["messages"]
        earlier = [message for message in messages if message["role"] == "assistant"]
        if earlier != self.turns[: len(earlier)]:
            return iter([400, b'{"error":{"message":"Pass the reasoning back."}}'])
        return iter(self.form(self.turns[len(earlier)]))


class Restore(Case):
    def listen(self, server, *options):
        return Listener(self, "--upstream", server.url.removesuffix(CHAT), *options)

    def serve(self, *replies, options=()):
        """After these replies, the upstream calls no more tools."""
        self.server = Server(self, *replies, [event("stop", content="4"), DONE])
        self.listener = self.listen(self.server, "--restore", *options)

    def remember(self, message, options=()):
        self.serve(whole(message), options=options)
        self.ask()

    def ask(self, *messages, headers=None):
        """Returns the last message as the upstream got it."""
        self.assertEqual(self.listener.ask(chat(*messages), headers=headers).status, 200)
        return json.loads(self.server.requests[-1])["messages"][-1]

    def loop(self, turns, form, *options):
        """The statuses of a tool loop whose client keeps only each call's id and function."""
        listener = self.listen(Strict(self, turns, form).server, *options)
        history, statuses = [QUESTION], []
        for sent in turns:
            statuses.append(listener.ask(chat(*history, stream=form is streamed)).status)
            calls = [call(each["id"], **each["function"]) for each in sent["tool_calls"]]
            history.append(turn(*calls))
            history += [{"role": "tool", "tool_call_id": c["id"], "content": "ok"} for c in calls]
        return statuses

    def test_a_tool_loop_with_a_client_that_drops_what_the_upstream_wants_back(self):
        deepseek = [turn(call(arguments=f"[{n}]"), reasoning_content=f'"{n}"\n') for n in range(4)]
        gemini = [
            turn(call(f"a{n}", extra_content={"google": {"thought_signature": f"{n}"}}), call("b"))
            for n in range(4)
        ]
        for turns in (deepseek, gemini):
            for form in (whole, streamed):
                with self.subTest(first=turns[0], form=form.__name__):
                    self.assertEqual(self.loop(turns, form), [200, 400, 400, 400])
                    self.assertEqual(self.loop(turns, form, "-d", "--restore"), [200] * 4)

    def test_it_comes_back_as_the_upstream_spelt_it(self):
        for sent in (
            turn(reasoning="Hm."),
            turn(reasoning_content=""),
            turn(reasoning="Hm.", reasoning_details=DETAILS),
            turn(reasoning_content="Hm.", thinking_blocks=BLOCKS),
            turn(reasoning_text="Hm.", reasoning_opaque="c2ln"),
            turn(),
        ):
            for mode in ("duplicate", "strip"):
                with self.subTest(sent=sent, mode=mode):
                    self.remember(sent, ["--response", mode])
                    self.assertEqual(self.ask(QUESTION, turn()), sent)

    def test_a_stream_is_added_up(self):
        first = {"type": "reasoning.text", "text": "H", "index": 0}
        pieces = [first, {**DETAILS[0], "text": "m."}, DETAILS[1]]
        for deltas, fields in (
            ([{"reasoning_details": [piece]} for piece in pieces], {"reasoning_details": DETAILS}),
            ([{"reasoning_content": ""}], {"reasoning_content": ""}),
        ):
            with self.subTest(fields):
                self.serve([event(**delta) for delta in deltas] + streamed(turn()))
                self.ask()
                self.assertEqual(self.ask(QUESTION, turn()), turn(**fields))

    def test_what_follows_a_finish_belongs_to_the_turn(self):
        calls = call(extra_content=SIGNATURE), call("call_1")
        deltas = [{"tool_calls": [{"index": i, **each}]} for i, each in enumerate(calls)]
        deltas.append({"reasoning_details": DETAILS})
        chunks = [event("tool_calls", **delta).replace(b"{", b'{"id":"a",', 1) for delta in deltas]
        self.serve([*chunks, DONE])
        self.ask()
        self.assertEqual(
            self.ask(QUESTION, turn(call(), call("call_1"))),
            turn(*calls, reasoning_details=DETAILS),
        )

    def test_a_blank_field_counts_as_missing(self):
        self.remember(turn(reasoning_content="Hm."))
        for blank in (None, "", " ", "\n"):
            with self.subTest(blank):
                got = self.ask(QUESTION, turn(reasoning_content=blank))
                self.assertEqual(got, turn(reasoning_content="Hm."))

    def test_no_second_copy(self):
        self.remember(turn(reasoning_content="Hm."))
        part = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
        for kept in (
            turn(reasoning_content="Hm."),
            turn(reasoning="Hm."),
            turn(reasoning_details=DETAILS),
            turn(content="<think>\nHm.</think>\n\n"),
            turn(content=[part]),
        ):
            with self.subTest(kept):
                self.assertEqual(self.ask(QUESTION, kept), kept)

    def test_a_turn_that_kept_its_text_gets_its_signature(self):
        sent = turn(call(extra_content=SIGNATURE), reasoning="Hm.")
        self.remember(sent)
        self.assertEqual(self.ask(QUESTION, turn(reasoning="Hm.")), sent)

    def test_the_mode_applies_afterwards_and_fills_unknown_turns(self):
        self.remember(turn(reasoning="Hm."), ["--request", "reasoning_content+fill"])
        self.assertEqual(self.ask(QUESTION, turn()), turn(reasoning_content="Hm."))
        self.assertEqual(
            self.ask(QUESTION, turn(call("x"))), turn(call("x"), reasoning_content=" ")
        )

    def test_a_turn_is_known_by_its_calls(self):
        self.remember(turn(reasoning="Hm."))
        respelt = call(arguments='{ "lines": [1, 2], "path": "\\u00e9" }')
        self.assertEqual(self.ask(QUESTION, turn(respelt)), turn(respelt, reasoning="Hm."))
        for other in (
            turn(call("call_1")),
            turn(call(name="write")),
            turn(call(arguments='{"path":"é","lines":[2,1]}')),
            turn(call(), call("call_1")),
        ):
            with self.subTest(other):
                self.assertEqual(self.ask(QUESTION, other), other)

    def test_conversations_with_the_same_call_never_mix(self):
        asked = ["Read it.", "Read it. Quickly.", "Other?"]
        self.serve(*(whole(turn(reasoning=text)) for text in asked))
        for text in asked:
            self.ask(user(text))
        for text in asked:
            self.assertEqual(self.ask(user(text), turn()), turn(reasoning=text))
        for text in ("Unheard of.", ""):
            self.assertEqual(self.ask(user(text), turn()), turn())
        self.ask(user(asked[0]), turn(), user(asked[2]), turn())
        history = json.loads(self.server.requests[-1])["messages"]
        self.assertEqual(history[1::2], [turn(reasoning=asked[0]), turn(reasoning=asked[2])])

    def test_a_user_message_may_be_wrapped_for_one_request(self):
        wrapped = "<reminder>Be brief.</reminder>\n2+2?"
        parts = [{"type": "text", "text": "2+2?"}, {"type": "text", "text": "Be brief."}]
        for first, later, fields in (
            (wrapped, "2+2?", {"reasoning": "Hm."}),
            ("2+2?", wrapped, {"reasoning": "Hm."}),
            (parts, "2+2?", {"reasoning": "Hm."}),
            ("", "2+2?", {}),
        ):
            with self.subTest(first=first, later=later):
                self.serve(whole(turn(reasoning="Hm.")))
                self.ask(user(first))
                self.assertEqual(self.ask(user(later), turn()), turn(**fields))

    def test_other_credentials_get_nothing(self):
        keys = [{name: "one"} for name in ("Authorization", "api-key", "x-api-key")]
        for key in keys:
            with self.subTest(key):
                self.serve(whole(turn(reasoning="Hm.")))
                self.ask(headers=key)
                for other in ({}, dict.fromkeys(key, "two")):
                    self.assertEqual(self.ask(QUESTION, turn(), headers=other), turn())
                self.assertEqual(self.ask(QUESTION, turn(), headers=key), turn(reasoning="Hm."))

    def test_the_latest_reply_counts(self):
        self.serve(whole(turn(reasoning="First.")), whole(turn(reasoning="Second.")))
        self.ask()
        self.ask()
        self.assertEqual(self.ask(QUESTION, turn()), turn(reasoning="Second."))

    def test_it_is_remembered_before_the_finish_goes_out(self):
        self.serve(streamed(turn(reasoning_content="Hm."))[:-1] + [HANG])
        client = self.listener.send(http_request(chat(stream=True)))
        self.assertIn(event("tool_calls")[:-1], self.enterContext(client.makefile("rb")))
        self.assertEqual(self.ask(QUESTION, turn()), turn(reasoning_content="Hm."))
