import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import http from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync, gzipSync } from "node:zlib";

import { binary, reply } from "./upstream.mjs";

const thought = 'Zwölf: it\'s "十二" 🤔\n';
const forms = ["json", "gzip", "sse"];

/** Options for responses, and the spellings that a reply has after them. */
export const migrations = [
  [["--response", "reasoning"], ["reasoning"]],
  [["-d"], ["reasoning_content", "reasoning"]],
];

function replyText(form, spellings) {
  const fields = Object.fromEntries(spellings.map((spelling) => [spelling, thought]));
  const message = { role: "assistant", content: "Größer", ...fields };
  return form === "sse"
    ? reply(fields, fields, { content: "Größer" }).join("")
    : JSON.stringify({ choices: [{ index: 0, message, finish_reason: "stop" }] });
}

// The path names the form. Chunked bodies are cut in two, and the stream inside a character.
async function respond(request, response) {
  await buffer(request);
  const form = request.url.slice(1);
  const text = Buffer.from(replyText(form, ["reasoning_content"]));
  response.setHeader("content-type", form === "sse" ? "text/event-stream" : "application/json");
  if (form === "json") {
    response.setHeader("content-length", text.length).end(text);
  } else if (form === "gzip") {
    const packed = gzipSync(text);
    response.setHeader("content-encoding", "gzip").write(packed.subarray(0, 20));
    response.end(packed.subarray(20));
  } else {
    const cut = text.indexOf("十") + 1;
    response.write(text.subarray(0, cut));
    response.end(text.subarray(cut));
  }
}

/** Sends a history with this spelling, and returns the text of the reply. */
export async function ask(url, spelling) {
  const turn = { role: "assistant", content: "12", [spelling]: thought };
  const body = JSON.stringify({ model: "m", messages: [{ role: "user", content: "3·4?" }, turn] });
  const headers = { "content-type": "application/json", connection: "close" };
  const request = http.request(url, { method: "POST", headers });
  request.end(body);
  const [response] = await once(request, "response");
  const data = await buffer(response);
  assert.equal(Number(response.headers["content-length"] ?? data.length), data.length);
  return (response.headers["content-encoding"] === "gzip" ? gunzipSync(data) : data).toString();
}

/** Gets a reply in each form from a server on loopback, closes the server and returns its URL. */
export async function record() {
  const server = http.createServer(respond);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  try {
    for (const form of forms) {
      await ask(`${url}/${form}`, "reasoning_content");
    }
  } finally {
    await once(server.close(), "close");
  }
  return url;
}

/** Asserts that a history with the spelling `sent` gets replies with those in `received`. */
export async function assertReplays(url, sent, received) {
  for (const form of forms) {
    assert.equal(await ask(`${url}/${form}`, sent), replyText(form, received));
  }
}

export function temporaryFolder(test) {
  const folder = mkdtempSync(join(tmpdir(), "cassettes-"));
  test.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

export const migrate = (folder, options) =>
  spawnSync(binary, ["--request", "reasoning", ...options, "-i", folder], { encoding: "utf8" });
