import assert from "node:assert/strict";
import { test } from "node:test";

import { createDeepSeek } from "@ai-sdk/deepseek";
import { createGroq } from "@ai-sdk/groq";
import { streamText } from "ai";

import { fetchThrough, reply } from "./upstream.mjs";

async function read(createProvider, fetch) {
  const model = createProvider({ apiKey: "none", fetch })("m");
  const seen = { reasoning: "", answer: "" };
  const result = streamText({ model, prompt: "2+2?", maxRetries: 0, onError: () => {} });
  for await (const part of result.fullStream) {
    seen.reasoning += part.type === "reasoning-delta" ? part.text : "";
    seen.answer += part.type === "text-delta" ? part.text : "";
  }
  return seen;
}

const thinking = (text) => ({ content: [{ type: "thinking", thinking: [{ type: "text", text }] }] });
const cases = [
  ["DeepSeek's SDK and `reasoning`", createDeepSeek, ["--duplicate"],
    [{ reasoning: "Two " }, { reasoning: "twos." }]],
  ["Groq's SDK and `reasoning_content`", createGroq, ["--duplicate"],
    [{ reasoning_content: "Two " }, { reasoning_content: "twos." }]],
  ["DeepSeek's SDK and tags", createDeepSeek, ["--extract"],
    [{ content: "<thi" }, { content: "nk>\nTwo twos.</" }, { content: "think>\n\n" }]],
  ["Groq's SDK and Mistral's parts", createGroq, ["--extract", "--response", "reasoning"],
    [thinking("Two "), thinking("twos.")]],
];

for (const [name, createProvider, options, deltas] of cases) {
  test(`${name}: the reasoning is lost without the filter, and shows with it`, async (t) => {
    const events = reply(...deltas, { content: "4" });
    const without = await read(createProvider, await fetchThrough(t, events));
    assert.equal(without.reasoning, "");
    assert.match(without.answer, /4$/);
    assert.deepEqual(await read(createProvider, await fetchThrough(t, events, options)),
      { reasoning: "Two twos.", answer: "4" });
  });
}
