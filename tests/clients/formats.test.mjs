import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

import { createParser } from "eventsource-parser";
import OpenAI from "openai";

import { binary, fetchThrough, recordings, reply } from "./upstream.mjs";

const request = { model: "m", messages: [{ role: "user", content: "2+2?" }] };
const openai = (fetch) => new OpenAI({ apiKey: "none", fetch, maxRetries: 0 }).chat.completions;
const slowReply = () => reply({ reasoning: "Hm\n" }, { content: "4" }).flatMap((event) => [event, 100]);

test("the openai SDK reads both spellings from a stream with heartbeats", async (t) => {
  const fetch = await fetchThrough(t, [100, ...slowReply()], ["-d", "--heartbeat", "10ms"]);
  assert.match(await (await fetch("", { body: "{}" })).text(), /\n\n(: keep-alive\n)+data/);
  const deltas = [];
  for await (const chunk of await openai(fetch).create({ ...request, stream: true })) {
    deltas.push(chunk.choices[0].delta);
  }
  assert.deepEqual(deltas,
    [{ role: "assistant" }, { reasoning: "Hm\n", reasoning_content: "Hm\n" }, { content: "4" }, {}]);
});

test("an SSE parser reads the events format", async (t) => {
  const fetch = await fetchThrough(t, slowReply(), ["-f", "events", "--heartbeat", "10ms"]);
  const events = [];
  createParser({
    onEvent: ({ event, data }) => events.push([event, JSON.parse(data)]),
    onError: assert.ifError,
  }).feed(await (await fetch("", { body: "{}" })).text());
  assert.ok(events.some(([name]) => name === "heartbeat"));
  assert.deepEqual(events.filter(([name]) => name !== "heartbeat"), [
    ["reasoning_delta", { content: "Hm\n" }],
    ["text_delta", { content: "4" }],
    ["done", { verdict: "ok", finish_reason: "stop" }],
  ]);
});

const essentials = ({ choices, usage }) => ({
  usage: usage ?? null,
  choices: choices.map(({ finish_reason, message }) => ({
    finish_reason,
    content: message.content || null,
    refusal: message.refusal || null,
    calls: (message.tool_calls ?? []).map(({ id, function: f }) => [id, f.name, f.arguments]),
  })),
});

test("--format json agrees with the openai SDK, and keeps the reasoning that it drops",
  { skip: !existsSync(recordings) && "no recordings" }, async (t) => {
    let compared = 0;
    for (const name of readdirSync(`${recordings}/streams`)) {
      const stream = readFileSync(`${recordings}/streams/${name}`);
      const chunks = [];
      const theirs = await openai(await fetchThrough(t, [stream])).stream(request)
        .on("chunk", (chunk) => chunks.push(chunk)).finalChatCompletion().catch(() => null);
      // It takes Mistral's parts for the text "[object Object]".
      if (!theirs || theirs.choices[0].message.content?.includes("[object Object]")) {
        t.diagnostic(`the SDK cannot read ${name}`);
        continue;
      }
      const result = spawnSync(binary, ["-f", "json", "--response", "reasoning"], { input: stream });
      const ours = JSON.parse(result.stdout);
      assert.deepEqual(essentials(ours), essentials(theirs), name);
      const deltas = chunks.map((chunk) => chunk.choices[0]?.delta ?? {});
      const thought = (delta) =>
        delta.reasoning || delta.reasoning_content || delta.reasoning_details?.[0]?.text || "";
      assert.equal(ours.choices[0].message.reasoning ?? "", deltas.map(thought).join(""), name);
      compared += 1;
    }
    t.diagnostic(`${compared} streams compared`);
    assert.ok(compared > 0);
  });
