"""Recordings that answer in place of an upstream."""

import json
import time

from harness import DONE, ROOT, Case, body, compact, event, run
from listener import CHAT, QUESTION, Listener, chat

STORED = ROOT / "fixtures/recording-format-1"
STREAM = event(reasoning="Hm") + event("stop", content="4") + DONE


def message(first_line, content, length=None):
    return b"%s\nContent-Length: %d\n\n%s\n" % (first_line, length or len(content), content)


def exchange(request, response, lengths=(None, None)):
    asked = message(b"POST %s HTTP/1.1" % CHAT.encode(), request, lengths[0])
    return asked + message(b"HTTP/1.1 200 OK", response, lengths[1])


def history(**fields):
    return chat(QUESTION, {"role": "assistant", "content": "4", **fields})


class Replay(Case):
    def replay(self, files, *options):
        for name, content in files.items():
            self.write(f"r/{name}", content)
        return Listener(self, *options, "r")

    def miss(self, listener, request):
        reply = listener.ask(request)
        self.assertEqual(reply.status, 404)
        return json.loads(reply.body)["error"]["message"]

    def test_the_stored_format(self):
        def bodies(name):
            content = (STORED / name).read_bytes()
            request = next(line for line in content.splitlines() if line.startswith(b"{"))
            return request, content[content.index(b"data: ") : content.index(DONE)] + DONE

        for name, options in (("input.http", []), ("stdout", ["--request", "reasoning", "-d"])):
            with self.subTest(name):
                request, response = bodies(name)
                listener = Listener(self, *options, STORED / "input.http")
                reply = listener.ask(request)
                self.assertEqual((reply.status, reply.whole, reply.body), (200, True, response))
                self.assertEqual(reply.headers["Content-Type"], "text/event-stream")
                self.assertEqual(listener.stop(), 0)

    def test_only_bodies_are_compared_and_as_values(self):
        listener = self.replay({"a.http": exchange(chat(stop="é"), body(content="4"))})
        respelt = json.dumps({"stop": "é", "messages": [QUESTION], "model": "m"}, indent=1)
        reply = listener.ask(
            respelt.replace("2+2", "2\\u002b2").replace("\\u00e9", "é").encode(),
            "/other/chat/completions?x=1",
            headers={"Authorization": "other"},
        )
        self.assertEqual((reply.status, reply.body), (200, body(content="4")))

    def test_a_miss_names_the_nearest_recording_and_the_first_difference(self):
        files = {
            "a.http": exchange(history(reasoning="Far", name="far"), STREAM),
            "b.http": exchange(history(reasoning="Near" + "." * 5000), STREAM),
            "c.http": exchange(chat(model="other", seed=1, n=2), STREAM),
        }
        listener = self.replay(files)
        error = self.miss(listener, history(reasoning="Asked" + "." * 5000))
        for part in ("r/b.http", "messages[1].reasoning", "Near", "Asked"):
            self.assertIn(part, error)
        self.assertLess(len(error), 500)
        self.assertEqual(listener.stop(), 1)
        self.assertIn("r/b.http", listener.log())

    def test_a_late_difference_in_a_long_value_shows(self):
        listener = self.replay({"a.http": exchange(chat(user="." * 5000 + "Monday"), STREAM)})
        error = self.miss(listener, chat(user="." * 5000 + "Friday"))
        self.assertIn("Monday", error)
        self.assertIn("Friday", error)

    def test_other_requests_get_404_but_do_not_fail_the_run(self):
        listener = self.replay({"a.sse": STREAM})
        self.assertEqual(listener.ask(b"{}", "/v1/embeddings").status, 404)
        self.assertEqual(listener.ask(None, "/health", "GET").status, 404)
        self.assertEqual(listener.stop(), 0)

    def test_the_request_mode_applies_to_both_sides(self):
        files = {"a.http": exchange(history(reasoning="Hm"), body(content="4"))}
        for mode, fields, status in (
            ("off", {}, 404),
            ("strip", {}, 200),
            ("strip", {"reasoning": "Other"}, 200),
            ("off", {"reasoning_content": "Hm"}, 404),
            ("thinking", {"reasoning_content": "Hm"}, 200),
        ):
            with self.subTest(mode=mode, fields=fields):
                listener = self.replay(files, "--request", mode)
                self.assertEqual(listener.ask(history(**fields)).status, status)
                self.assertEqual(listener.stop(), int(status == 404))

    def test_ignored_keys_may_differ_or_be_absent_at_any_depth(self):
        files = {"a.http": exchange(chat({**QUESTION, "id": 1}, seed=1), body(content="4"))}
        listener = self.replay(files, "--ignore", "seed,id")
        for request in (chat(), chat({**QUESTION, "id": 2}, seed=[2], id=3)):
            self.assertEqual(listener.ask(request).status, 200)
        self.assertIn("top_p", self.miss(listener, chat(seed=2, top_p=1)))

    def test_equal_requests_are_answered_in_turn(self):
        a, b, c = (body(content=name) for name in "abc")
        files = {"3.http": exchange(chat(), c), "2.http": exchange(chat(n=1), b)}
        listener = self.replay({**files, "1.http": exchange(chat(), a)})
        requests = [chat(), chat(n=1), chat(), chat(), chat(n=1), chat()]
        self.assertEqual([listener.ask(request).body for request in requests], [a, b, c, a, b, c])

    def test_responses_alone_answer_any_request_in_turn(self):
        refusal = b'{"error":{"message":"No"}}'
        files = {
            "c.http": b"HTTP/1.1 429 Too Many Requests\r\nRetry-After: 7\r\n\r\n" + refusal,
            "b.json": body(content="b"),
            "a.sse": STREAM,
            "README.md": b"# Recordings\n",
        }
        listener = self.replay(files)
        replies = [listener.ask(chat(seed=n, stream=n != 1)) for n in range(4)]
        self.assertEqual(
            [(reply.status, reply.body) for reply in replies],
            [(200, STREAM), (200, files["b.json"]), (429, refusal), (200, STREAM)],
        )
        types = [reply.headers.get_content_type() for reply in replies[:2]]
        self.assertEqual(types, ["text/event-stream", "application/json"])
        self.assertEqual(listener.stop(), 0)

    def test_responses_alone_do_not_answer_beside_a_recorded_request(self):
        listener = self.replay({"a.http": exchange(chat(seed=1), STREAM), "b.sse": STREAM})
        self.assertIn("a.http", self.miss(listener, chat(stream=True)))

    def test_a_stream_is_assembled_for_a_client_that_asks_for_none(self):
        listener = self.replay({"a.sse": STREAM}, "--response", "tags")
        expected = json.loads(run("-f", "json", "--response", "tags", stdin=STREAM).stdout)
        for request in (chat(), chat(stream=False)):
            reply = listener.ask(request)
            self.assertEqual(reply.headers.get_content_type(), "application/json")
            self.assertEqual(json.loads(reply.body), expected)

    def test_a_cut_stream_is_not_assembled_into_a_success(self):
        reply = self.replay({"a.sse": event(content="4")}).ask(chat())
        self.assertEqual(reply.status, 502)
        self.assertEqual(json.loads(reply.body)["error"]["type"], "upstream_error")

    def test_models(self):
        def answer(model):
            return compact({"model": model, **json.loads(body(content="4"))})

        files = {f"{n}.http": exchange(chat(model=m), answer(m)) for n, m in enumerate("xyx")}
        listed = json.loads(self.replay(files).ask(None, "/v1/models", "GET").body)
        self.assertEqual(listed["object"], "list")
        models = sorted((model["id"], model["object"]) for model in listed["data"])
        self.assertEqual(models, [("x", "model"), ("y", "model")])

        recorded = b'{"data":[{"id":"z"}]}'
        files["m.http"] = b"GET /v1/models HTTP/1.1\n\n" + message(b"HTTP/1.1 200 OK", recorded)
        self.assertEqual(self.replay(files).ask(None, "/v1/models", "GET").body, recorded)

    def test_pace(self):
        listener = self.replay({"a.sse": STREAM}, "--pace", "100ms")
        began = time.monotonic()
        self.assertEqual(listener.ask(chat(stream=True)).body, STREAM)
        self.assertGreaterEqual(time.monotonic() - began, 0.2)

    def test_an_edited_recording_with_stale_lengths(self):
        request = chat(stream=True)
        for stale in ((-9, 0), (9, 0), (0, -9), (0, -len(DONE)), (0, 9), (-9, -50), (50, 50)):
            with self.subTest(stale):
                lengths = (len(request) + stale[0], len(STREAM) + stale[1])
                reply = self.replay({"a.http": exchange(request, STREAM, lengths)}).ask(request)
                self.assertEqual((reply.status, reply.whole), (200, True))
                self.assertEqual(reply.body.rstrip(), STREAM.rstrip())
