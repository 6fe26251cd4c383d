import { expect, test } from "bun:test";
import { closeSync, constants, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { lastingPort } from "../../scripts/fleet/ports.ts";
import { startAgent } from "../support/agents.ts";
import { COMMAND, environment } from "../support/bridge.ts";
import { afterTest, tempDir } from "../support/cleanup.ts";
import { answerOf, connect } from "../support/clients.ts";
import { eventually } from "../support/waiting.ts";

/** The writing end of a pipe that is full, and whose reader never reads. */
function fullPipe(path) {
  const reader = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const filler = openSync(path, constants.O_WRONLY | constants.O_NONBLOCK);
  afterTest(() => [reader, filler].map(closeSync));
  expect(() => {
    for (;;) writeSync(filler, Buffer.alloc(512));
  }).toThrow("EAGAIN");
  return openSync(path, "w");
}

function closedPipe(path) {
  const reader = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writer = openSync(path, "w");
  closeSync(reader);
  return writer;
}

test.each([
  ["never read", fullPipe],
  ["closed", closedPipe],
])("the bridge serves and drains when stderr is a pipe that is %s", async (_, openPipe) => {
  const path = join(tempDir(), "stderr");
  await Bun.$`mkfifo ${path}`;
  const stderr = openPipe(path);
  const port = lastingPort();
  const child = Bun.spawn([...COMMAND, "serve"], {
    env: environment(startAgent(), { BRIDGE_PORT: `${port}` }),
    stderr,
  });
  closeSync(stderr);
  afterTest(() => child.kill("SIGKILL"));
  await eventually(() => fetch(`http://127.0.0.1:${port}/readyz`).catch(() => false));

  const client = await connect({ url: `http://127.0.0.1:${port}/mcp` });
  for (const message of ["one", "two"])
    expect(answerOf(await client.call("demo__echo", { message }))).toEqual([message]);
  child.kill("SIGINT");
  expect(await child.exited).toBe(0);
});
