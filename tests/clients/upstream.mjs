import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
export const binary = process.env.REASONING_ALIAS ?? path("../../build/reasoning-alias");
export const recordings = process.env.RECORDINGS ?? path("../../../shared/recordings");

/** The events of a reply with these deltas. */
export function reply(...deltas) {
  const chunk = (delta, finish_reason) => ({
    id: "c", object: "chat.completion.chunk", created: 1, model: "m",
    choices: [{ index: 0, delta, finish_reason }],
  });
  const chunks = [{ role: "assistant" }, ...deltas].map((delta) => chunk(delta, null));
  return [...chunks, chunk({}, "stop")]
    .map((data) => `data: ${JSON.stringify(data)}\n\n`)
    .concat("data: [DONE]\n\n");
}

/**
 * A `fetch` for an SDK. A server on loopback replays the steps (text, or milliseconds to wait), and
 * curl gets them: through the filter with these options, or straight if there are none.
 */
export async function fetchThrough(test, steps, options) {
  const server = createServer(async (_, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const step of steps) {
      await (typeof step === "number" ? setTimeout(step) : response.write(step));
    }
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close());

  const curl = `curl -sSN --noproxy '*' --json @- http://127.0.0.1:${server.address().port}/`;
  const script = options ? `${curl} | "$0" "$@"` : curl;
  return async (_, request) => {
    const child = spawn("sh", ["-c", script, binary, ...(options ?? [])]);
    child.stdin.end(request.body);
    const headers = { "content-type": "text/event-stream" };
    return new Response(Readable.toWeb(child.stdout), { headers });
  };
}
