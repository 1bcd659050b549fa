import assert from "node:assert/strict";
import { test } from "node:test";

import nock from "nock";

import { ask, assertReplays, migrate, migrations, record, temporaryFolder } from "./recording.mjs";

for (const [options, spellings] of migrations) {
  test(`nock replays a fixture after ${options.join(" ")}`, async (t) => {
    nock.back.fixtures = temporaryFolder(t);
    nock.back.setMode("record");
    const { nockDone } = await nock.back("chat.json");
    const url = await record();
    nockDone();

    const { status, stderr } = migrate(nock.back.fixtures, options);
    assert.equal(status, 0, stderr);

    nock.back.setMode("lockdown");
    await nock.back("chat.json");
    await assert.rejects(ask(`${url}/json`, "reasoning_content"), /No match for request/);
    await assertReplays(url, "reasoning", spellings);
  });
}
