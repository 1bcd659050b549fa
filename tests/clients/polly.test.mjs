import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import NodeHttpAdapter from "@pollyjs/adapter-node-http";
import { Polly } from "@pollyjs/core";
import FsPersister from "@pollyjs/persister-fs";

import { assertReplays, migrate, migrations, record, temporaryFolder } from "./recording.mjs";

async function withPolly(mode, recordingsDir, action) {
  const polly = new Polly("chat", {
    mode,
    recordIfMissing: false,
    adapters: [NodeHttpAdapter],
    persister: FsPersister,
    persisterOptions: { fs: { recordingsDir } },
  });
  return action().finally(() => polly.stop());
}

function recordedRequests(folder) {
  const har = readFileSync(join(folder, readdirSync(folder)[0], "recording.har"));
  return JSON.parse(har).log.entries.map((entry) => entry.request);
}

// Polly finds an entry by a hash of the request, so only a client with the old spelling replays.
for (const [options, spellings] of migrations) {
  test(`Polly replays responses after ${options.join(" ")}; requests are reported`, async (t) => {
    const folder = temporaryFolder(t);
    const url = await withPolly("record", folder, record);
    const requests = recordedRequests(folder);

    const { status, stderr } = migrate(folder, options);
    assert.equal(status, 4, stderr);
    assert.match(stderr, /hash/);
    assert.deepEqual(recordedRequests(folder), requests);

    await withPolly("replay", folder, () => assertReplays(url, "reasoning_content", spellings));
  });
}
