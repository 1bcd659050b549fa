import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";

import { createDeepSeek } from "@ai-sdk/deepseek";
import { streamText } from "ai";
import OpenAI from "openai";

import { binary, reply } from "./upstream.mjs";

const question = { role: "user", content: "2+2?" };
const events = reply({ reasoning: "Two " }, { reasoning: "twos." }, { content: "4" });
const begun = events.slice(0, 2).join("");

/** An upstream on loopback, which calls `answer` with the response and the request's body. */
async function upstream(t, answer) {
  const server = createServer(async (request, response) => {
    answer(response, request.method === "POST" && await json(request));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  t.after(close);
  return { url: `http://127.0.0.1:${server.address().port}/v1`, close };
}

/** The program on a free port. `stop` gives its exit status. */
async function listen(t, ...options) {
  const child = spawn(binary, ["--listen", "0", "-q", ...options],
    { env: { ...process.env, no_proxy: "*" }, stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => child.kill("SIGKILL"));
  const exit = once(child, "exit");
  const [ready] = await Promise.race([once(child.stdout, "data"), exit]);
  const settings = { baseURL: `${/http:\S+/.exec(ready)[0]}/v1`, apiKey: "none", maxRetries: 0 };
  const stop = async () => child.kill() && (await exit)[0];
  return { settings, openai: new OpenAI(settings), stop };
}

async function readOpenAI({ openai }, messages = [question]) {
  const seen = { reasoning: "", answer: "" };
  for await (const chunk of await openai.chat.completions.create(
    { model: "m", messages, stream: true })) {
    const { delta } = chunk.choices[0];
    seen.reasoning += delta.reasoning_content ?? "";
    seen.answer += delta.content ?? "";
    if (delta.tool_calls) {
      seen.calls = delta.tool_calls;
    }
  }
  return seen;
}

async function readAI({ settings }) {
  const seen = { reasoning: "", answer: "" };
  const model = createDeepSeek(settings)("m");
  const result = streamText({ model, prompt: "2+2?", maxRetries: 0, onError: () => {} });
  for await (const part of result.fullStream) {
    if (part.type === "error") {
      throw new Error(part.error.message ?? part.error);
    }
    seen.reasoning += part.type === "reasoning-delta" ? part.text : "";
    seen.answer += part.type === "text-delta" ? part.text : "";
  }
  return seen;
}

const sse = (response) => response.writeHead(200, { "content-type": "text/event-stream" });
const cut = (response, text) => response.write(text, () => response.destroy());
const refusal = JSON.stringify({ error: { message: "Out of credit" } });

// What the upstream does, what the SDK's error should say, and any options.
const failures = [
  ["an error status", (r) => r.writeHead(402).end(refusal), /Out of credit/],
  ["an error event", (r) => sse(r).end(`${begun}data: ${refusal}\n\n`), /Out of credit/],
  ["an error body under 200", (r) => r.end(refusal), /Out of credit/],
  ["no upstream", null, /connect/i],
  ["a TLS failure", (r) => r.end(), /SSL|TLS/],
  ["a body that breaks off", (r) => cut(r, '{"choices":[{"mess'), /broke off/],
  ["a page under 200", (r) => r.end("<html><title>Sign in</title></html>"), /Sign in/],
  ["silence", () => {}, /stalled/, "--first-timeout", "100ms"],
  ["a cut stream", (r) => cut(sse(r), `${begun}data: {"cho`), /broke off/],
  ["a stalled stream", (r) => sse(r).write(begun), /stalled/, "--idle-timeout", "100ms"],
  ["an unfinished stream", (r) => sse(r).end(begun), /incomplete/],
];

for (const [sdk, read] of [["the openai SDK", readOpenAI], ["the AI SDK", readAI]]) {
  test(`${sdk} streams through the listener`, async (t) => {
    const { url } = await upstream(t, (response) => sse(response).end(events.join("")));
    const listener = await listen(t, "-d", "--upstream", url);
    assert.deepEqual(await read(listener), { reasoning: "Two twos.", answer: "4" });
    assert.equal(await listener.stop(), 0);
  });

  for (const [name, answer, message, ...options] of failures) {
    test(`${sdk} throws on ${name}`, async (t) => {
      const server = await upstream(t, answer);
      const url = name.includes("TLS") ? server.url.replace("http", "https") : server.url;
      const listener = await listen(t, "-d", "--upstream", url, ...options);
      if (!answer) {
        server.close();
      }
      await assert.rejects(read(listener), { message });
    });
  }
}

test("the openai SDK throws on an unfiltered reply that breaks off", async (t) => {
  const { url } = await upstream(t, (response) => cut(response, "Half a fi"));
  const { openai } = await listen(t, "--upstream", url);
  await assert.rejects(async () => (await openai.files.content("f")).text(), /terminated|Connection/);
});

test("the openai SDK records a tool loop, and replays it unless it drops reasoning", async (t) => {
  const models = [{ id: "m" }, { id: "unused" }];
  async function loop(listener, keepsReasoning = true) {
    assert.deepEqual((await listener.openai.models.list()).data, models);
    const messages = [question];
    for (;;) {
      const { reasoning, answer, calls } = await readOpenAI(listener, messages);
      if (!calls) {
        return { messages, answer };
      }
      const kept = keepsReasoning && { reasoning_content: reasoning };
      messages.push({ role: "assistant", tool_calls: calls, ...kept },
        { role: "tool", tool_call_id: calls[0].id, content: "2" });
    }
  }
  const server = await upstream(t, (response, request) => {
    if (!request) {
      response.writeHead(200, { "content-type": "application/json" });
      return response.end(JSON.stringify({ data: models }));
    }
    const { length } = request.messages;
    const call = { index: 0, id: `c${length}`, function: { name: "two", arguments: "{}" } };
    const action = length < 5 ? { tool_calls: [call] } : { content: "4" };
    sse(response).end(reply({ reasoning_content: `Step ${length}.` }, action).join(""));
  });
  const folder = mkdtempSync(join(tmpdir(), "recorded-"));
  t.after(() => rmSync(folder, { recursive: true }));

  const recorder = await listen(t, "--upstream", server.url, "--record", folder);
  const live = await loop(recorder);
  assert.equal(live.answer, "4");
  assert.equal(await recorder.stop(), 0);
  assert.deepEqual(readdirSync(folder), ["0001.http", "0002.http", "0003.http", "0004.http"]);
  server.close();

  const replay = await listen(t, folder);
  assert.deepEqual(await loop(replay), live);
  assert.equal(await replay.stop(), 0);

  const strict = await listen(t, folder);
  await assert.rejects(loop(strict, false),
    { status: 404, message: /0003\.http.*messages\[1\]\.reasoning_content.*Step 1\./ });
  assert.equal(await strict.stop(), 1);
});
